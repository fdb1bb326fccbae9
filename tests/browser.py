import subprocess
from html.parser import HTMLParser
from pathlib import Path

MARKUP = "<script>document.title='run'</script><b id=\"x\">&amp;"


class Page(HTMLParser):
    """The document after Chromium has loaded it."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        command = [
            "chromium",
            *flags,
            f"--user-data-dir={Path('profile').absolute()}",
            "--dump-dom",
            Path(path).as_uri(),
        ]
        self.feed(subprocess.run(command, capture_output=True, text=True, check=True).stdout)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def count(self, tag, kind=None):
        return sum(name == tag and kind in (None, given.get("class")) for name, given in self.tags)
