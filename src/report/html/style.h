#pragma once

#include <string_view>

namespace sprat::report {

/// The style sheet of page.cpp, profile.cpp and svg.cpp.
inline constexpr std::string_view page_style = R"css(
:root { color-scheme: light dark;
  --page: #fff; --panel: #f5f7f9; --ink: #1c2128; --soft: #59636e; --rule: #dde2e7;
  --c0: #1f6fd0; --c1: #dd6b0d; --c2: #12936a; --c3: #c2418f;
  --c4: #7656d6; --c5: #0e97b0; --c6: #a08400; --c7: #76808b; --critical: #cf2c35; }
@media screen and (prefers-color-scheme: dark) { :root {
  --page: #11151a; --panel: #1a2028; --ink: #e4e9ee; --soft: #9aa5b1; --rule: #2e3742;
  --c0: #5aa4f7; --c1: #f5994a; --c2: #3fc79a; --c3: #ea7fbd;
  --c4: #a892f5; --c5: #4cc7de; --c6: #d6bb3c; --c7: #909ba7; --critical: #f4686e; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif; }
main { max-width: 900px; margin: 0 auto; padding: 36px 20px 64px; }
h1 { font-size: 26px; line-height: 1.25; margin: 0 0 4px; }
h2 { font-size: 19px; margin: 40px 0 12px; padding-bottom: 6px;
  border-bottom: 1px solid var(--rule); }
h3 { font-size: 15px; margin: 24px 0 8px; }
p { margin: 10px 0; }
.subtitle { margin: 0 0 20px; color: var(--soft); }
pre { margin: 10px 0; padding: 10px 14px; overflow-x: auto; background: var(--panel);
  border-radius: 6px; font: 13px/1.5 ui-monospace, Consolas, monospace; tab-size: 4; }
aside { margin: 12px 0; padding: 10px 16px; background: var(--panel); border-radius: 6px;
  border-left: 4px solid var(--c0); }
aside.warning { border-color: var(--c1); }
aside.critical { border-color: var(--critical); }
aside p { margin: 4px 0; }
aside pre { background: var(--page); }
dl { display: flex; flex-wrap: wrap; gap: 10px; margin: 16px 0; }
dl div { flex: 1 1 auto; min-width: 110px; padding: 10px 14px; background: var(--panel);
  border-radius: 6px; }
dt { font-size: 13px; color: var(--soft); }
dd { margin: 0; font-size: 19px; font-weight: 600; }
.scroll { overflow-x: auto; }
table { width: 100%; margin: 8px 0; border-collapse: collapse; font-size: 14px; }
th, td { padding: 5px 16px 5px 0; text-align: left; vertical-align: top; min-width: 6em;
  border-bottom: 1px solid var(--rule); white-space: pre-wrap; }
th { color: var(--soft); font-weight: 600; overflow-wrap: normal; }
.numeric { min-width: 0; text-align: right; font-variant-numeric: tabular-nums; }
td.numeric { white-space: nowrap; }
figure { margin: 22px 0; break-inside: avoid; }
figcaption { font-weight: 600; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 20px; margin: 4px 0; padding: 0;
  list-style: none; font-size: 13px; }
.legend i { display: inline-block; width: 20px; margin-right: 6px; vertical-align: middle;
  border-top: 3px solid var(--colour); }
.legend .dashed { border-top-style: dotted; }
.legend .dots { width: 7px; border-top-width: 7px; border-radius: 50%; }
.legend .swatch { width: 11px; border-top-width: 11px; border-radius: 2px; }
.legend span { color: var(--soft); }
.bar { display: flex; height: 28px; margin: 8px 0; border-radius: 6px; overflow: hidden; }
.bar div { background: var(--colour); print-color-adjust: exact; }
th.name { min-width: 0; }
th.name div { max-width: min(15em, 34vw); overflow: hidden; text-overflow: ellipsis;
  white-space: pre; color: var(--ink); font-weight: 400; }
th.name span { display: inline-block; min-width: 1.8em; color: var(--soft); font-weight: 600; }
.bars th, .bars td { padding-block: 2px; border: 0; vertical-align: middle; }
.track { width: 100%; min-width: 3em; }
.track div { position: relative; height: 16px; }
.track i { position: absolute; top: 0; height: 100%; print-color-adjust: exact; }
.track .zero { top: -5px; height: 26px; border-left: 1px solid var(--soft); }
.track .value { background: var(--c0); opacity: .75; }
.track .whisker { top: 7px; height: 2px; background: var(--ink); }
.matrix { width: auto; font-size: 13px; }
.matrix th, .matrix td { min-width: 2.3em; padding: 5px 4px; border: 0; text-align: center;
  white-space: pre; }
.matrix .name { padding: 5px 12px 5px 0; text-align: left; }
.matrix td { width: 6.5em; border: 1px solid var(--rule); font-variant-numeric: tabular-nums;
  background: color-mix(in srgb, var(--colour) var(--heat), transparent);
  print-color-adjust: exact; }
.listing { margin: 6px 0; background: var(--panel); border-radius: 6px; table-layout: fixed;
  min-width: 620px; font: 12.5px/1.6 ui-monospace, Consolas, monospace; }
.listing td { min-width: 0; padding: 1px 8px; border: 0; }
.listing td:nth-child(1) { width: 4.8em; color: var(--soft); }
.listing td:nth-child(2) { width: 4.6em; font-weight: 600; }
.listing td:nth-child(3) { width: 9em; padding-top: 4px; }
.listing .track div { height: 13px; }
.listing .track i { background: var(--colour); border-radius: 2px; }
.listing code { display: block; font: inherit; }
.listing small { display: block; font: 12px/1.5 system-ui, sans-serif; color: var(--soft); }
.listing .cold code { color: var(--soft); }
.listing .gap td { padding-block: 0; line-height: 1; }
.listing .info { --mark: var(--c0); }
.listing .warning { --mark: var(--c1); }
.listing .critical { --mark: var(--critical); }
.listing .marked { background: color-mix(in srgb, var(--mark) 11%, transparent); }
.listing .marked td:first-child { box-shadow: inset 4px 0 var(--mark); }
.listing b { color: var(--mark); font-weight: 600; }
.help { margin: 2px 0 6px; font-size: 13px; color: var(--soft); }
.flames rect { fill: var(--colour); fill-opacity: .22; stroke: var(--page); }
.flames text { font: 11px ui-monospace, Consolas, monospace; fill: var(--ink); white-space: pre; }
.flames .strong rect { fill-opacity: .55; }
.flames .strong text { font-weight: 600; }
.flames g:hover rect { stroke: var(--ink); }
svg { display: block; width: 100%; min-width: 620px; }
svg text { font-size: 12px; fill: var(--soft); }
svg .middle { text-anchor: middle; }
svg .end { text-anchor: end; }
svg .note { fill: var(--ink); stroke: var(--page); stroke-width: 3px; paint-order: stroke; }
svg .grid { stroke: var(--rule); }
svg .axis { stroke: var(--soft); }
svg .marker { stroke: var(--soft); stroke-dasharray: 3 3; }
.series path { fill: none; stroke: var(--colour); stroke-width: 1.8; stroke-linecap: round;
  stroke-linejoin: round; }
.series circle { fill: var(--colour); stroke: transparent; stroke-width: 10; }
.dashed path { stroke-dasharray: 4 5; }
.dots path { stroke-width: 3.5; stroke-opacity: .55; }
.faint { opacity: .3; }
.faint path { stroke-width: 1; }
.c0 { --colour: var(--c0); } .c1 { --colour: var(--c1); } .c2 { --colour: var(--c2); }
.c3 { --colour: var(--c3); } .c4 { --colour: var(--c4); } .c5 { --colour: var(--c5); }
.c6 { --colour: var(--c6); } .c7 { --colour: var(--c7); }
)css";

}  // namespace sprat::report
