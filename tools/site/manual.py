"""The README and docs/ as they are, and a page for each file or folder that they link to."""

import re
import shutil

from tools.site.pages import ROOT, write_page

LINK = re.compile(r"(?<=\]\()[\w./-]+(?=\))")
SOURCE_CODE = {".py", ".js", ".css", ".toml", ".yml"}
ORPHAN = "---\norphan: true\nnosearch: true\n---\n"


def write(source):
    """Write the pages, and give their names in the order of the README's table."""
    shutil.copytree(ROOT / "docs", source / "docs")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = [f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md"))]
    pages.sort(key=lambda page: readme.rfind(f"({page})") % len(readme))  # unlisted ones last
    for page in ["README.md", *pages]:
        write_page(source / page, with_links_served(ROOT / page, source))
    return ["Overview <README>", *pages]


def with_links_served(page, source):
    """The page's text. What a git host would show for a link, the site must show too."""

    def serve(link):
        path = (page.parent / link[0]).resolve()
        name = path.relative_to(ROOT).as_posix()
        if path.is_dir():
            files = sorted(file for file in path.iterdir() if file.is_file())
            items = "".join(f"- [`{file.name}`]({file.name})\n" for file in files)
            text = LINK.sub(lambda item: served(path / item[0], item[0], source), items)
            write_page(source / name / "contents.md", f"{ORPHAN}# {name}/\n\n{text}")
            return f"{link[0].rstrip('/')}/contents.md"
        return served(path, link[0], source)

    return LINK.sub(serve, page.read_text(encoding="utf-8"))


def served(path, link, source):
    """The link to a file: source code gets a page, and any other file is a download."""
    name = path.relative_to(ROOT).as_posix()
    if not path.is_file() or (source / name).exists():
        return link  # Sphinx reports it if it is broken
    if path.suffix in SOURCE_CODE:
        code = f"`````{path.suffix[1:]}\n{path.read_text(encoding='utf-8')}`````\n"
        write_page(source / f"{name}.md", f"{ORPHAN}# `{name}`\n\n{code}")
        return f"{link}.md"
    (source / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, source / name)
    return link
