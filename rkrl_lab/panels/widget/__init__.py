"""Controls and charts in the browser. Nothing here knows of the lab."""
