"""The front page: the lab's stories, and the table of contents."""

from html import escape

from rkrl_lab.views.presets import PRESETS
from tools.site.pages import frame, toctree, write_page

PAGE = """---
hide-toc: true
---
# Robust kernel-based RL

Two agents learn from the same samples. One trusts them. The other plans against an adversary, who
shifts probability to the worst outcome within a budget β. Choose a story, and drag β.

<nav class="stories" aria-label="Stories">{stories}</nav>
{lab}

Each picture is a solution, worked out ahead for a few stops of each control.
[Install the lab](docs/install.md) to move them all freely, or to open a log of your own.

- **To learn the subject,** begin with [Start here](notebooks/00_start_here.ipynb), which also says
  how to read this panel.
- **To teach it,** see the [instructor's guide](docs/instructors.md).
- **To use it on your data,** follow [Your own data](docs/your-data.md).
- **To know when it helps,** and when it does not, read the [results](docs/results.md).

The method is that of [Lim and Autef, ICML 2019](https://icml.cc/virtual/2019/poster/3984).

"""


def story_file(story):
    return f"panels/{story}.html"


def write(source, stories, contents):
    links = [
        f'<a href="{story_file(story)}" target="The lab">{escape(PRESETS[story].title)}</a>'
        for story in stories
    ]
    text = PAGE.format(stories="".join(links), lab=frame(story_file(stories[0]), "The lab"))
    for caption, pages in contents.items():
        text += toctree(pages, caption=caption, hidden="")
    write_page(source / "index.md", text)
