"""The frame of every report: one page that runs no script and fetches nothing."""

from html import escape

from voxtally import __version__
from voxtally.formats.rows import printable

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
:root {{ color-scheme: light; print-color-adjust: exact; -webkit-print-color-adjust: exact }}
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1d232a; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }}
h1 {{ line-height: 1.2; overflow-wrap: anywhere }} h2 {{ font-size: 1.2rem; margin: 2rem 0 .5rem; break-after: avoid }}
small, footer {{ color: #55606c }} footer {{ margin-top: 2rem; font-size: .875rem }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .875rem }}
th, td {{ padding: .35rem .5rem; border-bottom: 1px solid #e1e5ea }} tbody th {{ font-weight: 400 }}
</style>
</head>
<body>
<h1>{title}</h1>
{body}
<footer>Made by voxtally {version}. Its labels say how a voice sounds, not who someone is.</footer>
</body>
</html>
"""


def as_text(text: str) -> str:
    return escape(printable(text))


def page(title: str, body: str) -> str:
    return _PAGE.format(title=as_text(title), body=body, version=__version__)
