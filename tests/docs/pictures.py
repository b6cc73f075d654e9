"""The walks' pictures: plots lifted out of sprat's HTML reports, as SVG files of their own."""

import html
import re

# For each walk, each picture's report and the start of its caption there.
PICTURES = {
    "first-model.md": {
        "learning-curve.svg": ("train.html", "Loss"),
        "calibration.svg": ("test.html", "Probability of"),
    },
    "slow-script.md": {
        "slow-script-cpu.svg": ("slow.html", "CPU"),
        "slow-script-waiting.svg": ("slow.html", "Waiting"),
    },
}
MARGIN = 14
HEADER = 58  # The caption and the legend, which the report has as HTML.


def style_sheet(report):
    """The report's rules for plots, in both its themes. Not every viewer knows CSS variables."""
    light, dark = (
        dict(re.findall(r"--(\w+): (#\w+)", theme))
        for theme in re.findall(r":root {(.*?)}", report, re.S)
    )
    rules = re.findall(r"^(?:svg [.t]|\.(?:series|dashed|dots|faint)\b)[^}]*}", report, re.M)
    rules += [".card { fill: var(--page); stroke: var(--rule); }"]
    rules += ["svg .caption { font-size: 15px; font-weight: 600; fill: var(--ink); }"]
    rules += [f".{name} {{ color: var(--{name}); }}" for name in light if name[1:].isdigit()]
    sheet = "\n".join(rules).replace("var(--colour)", "currentColor")

    def themed(colours):
        return re.sub(r"var\(--(\w+)\)", lambda match: colours[match[1]], sheet)

    return f"{themed(light)}\n@media (prefers-color-scheme: dark) {{\n{themed(dark)}\n}}"


def legend(figure):
    parts, left = [], MARGIN
    for classes, name in re.findall(r'<li><i class="(.*?)"></i><bdi>(.*?)</bdi>', figure):
        parts.append(f'<g class="{classes}"><path d="M{left} 46h20"/></g>')
        parts.append(f'<text x="{left + 26}" y="50">{name}</text>')
        left += 46 + 7 * len(html.unescape(name))
    return "\n".join(parts)


def picture(report, caption_start):
    """On a background of its own, so that it can be read whatever the page's colour."""
    pattern = rf"<figcaption>({re.escape(caption_start)}[^<]*)</figcaption>(.*?)</figure>"
    ((caption, figure),) = re.findall(pattern, report, re.S)
    ((width, height, plot),) = re.findall(r'viewBox="0 0 (\d+) (\d+)".*?>(.*)</svg>', figure, re.S)
    key = legend(figure)
    top = HEADER if key else HEADER - 20
    width, height = int(width) + MARGIN, top + int(height) + MARGIN
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img"
 font-family="system-ui, 'Segoe UI', sans-serif">
<title>{caption}</title>
<style>
{style_sheet(report)}
</style>
<rect class="card" x=".5" y=".5" width="{width - 1}" height="{height - 1}" rx="6"/>
<text class="caption" x="{MARGIN}" y="27">{caption}</text>
{key}
<g transform="translate({MARGIN} {top})">{plot}</g>
</svg>
"""


def pictures_of(page, folder):
    """By file name, from the reports that the walk left in the folder."""
    return {
        name: picture((folder / report).read_text(encoding="utf-8"), caption)
        for name, (report, caption) in PICTURES[page.name].items()
    }
