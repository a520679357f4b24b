import { html } from "../format/markup.ts";

export const style = html`
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --line: #d9dde3; --text: #1b2028; --quiet: #59626f;
  --good: #14692f; --warn: #855400; --bad: #b8202a; --info: #1558b8;
  --mono: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101318; --card: #191d24; --line: #343b46; --text: #e4e8ee; --quiet: #9ba5b3;
    --good: #64d285; --warn: #eab64f; --bad: #ff8d87; --info: #7db4ff;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 68rem; margin: auto; padding: 2rem 1rem 4rem; }
p, pre, figure, h1 { margin: 0; }
h1 { font-size: 1.6rem; line-height: 1.25; }
h2 { font-size: 1.1rem; margin: 2rem 0 .6rem; }
h3 { font-size: .95rem; margin: 1.25rem 0 .5rem; color: var(--quiet); }
small, header p, .note, .sources, .arrow, th { color: var(--quiet); }
small, .note, .sources, th { font-size: .82rem; }
pre, code, .name, .values { font-family: var(--mono); font-size: .85rem; }
.good, ins { --tone: var(--good); } .warn { --tone: var(--warn); } .bad, del { --tone: var(--bad); }
.info, .hunk { --tone: var(--info); } .quiet { --tone: var(--quiet); }
.badge, .sign, ins, del, .hunk { color: var(--tone); background: color-mix(in srgb, var(--tone) 11%, var(--card)); }
ins, .diff del { text-decoration: none; }

header { display: flex; gap: .9rem; align-items: center; margin-bottom: 1.1rem; }
.sign { flex: none; width: 2.8rem; height: 2.8rem; display: grid; place-items: center; border: 2px solid; border-radius: 50%; font-size: 1.4rem; font-weight: 700; }
article { margin-top: 2rem; padding-top: 1.5rem; border-top: 1px solid var(--line); }
article h1 { font-size: 1.25rem; }
article .sign { width: 2.2rem; height: 2.2rem; font-size: 1.1rem; }
.notice + .totals { margin-top: 1.1rem; }
.card, .totals li, .notice { background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.card { overflow: hidden; }
.card > * + *, .card > details > .change, .card > details > .file { border-top: 1px solid var(--line); }
.totals { display: flex; flex-wrap: wrap; gap: .5rem; list-style: none; margin: 0 0 1.1rem; padding: 0; }
.totals li { min-width: 6.4rem; padding: .45rem .8rem; color: var(--quiet); font-size: .82rem; }
.totals b { display: block; color: var(--tone, var(--text)); font-size: 1.4rem; line-height: 1.25; }
.notice { margin-top: .5rem; padding: .65rem .9rem; border-left: 4px solid var(--tone); }
.notice > strong, .targets small { color: var(--tone); }
.message { white-space: pre-wrap; font-size: .9rem; }
.command { margin: .5rem 0 .3rem; padding: .55rem .7rem; background: var(--page); border: 1px solid var(--line); border-radius: 6px; white-space: pre-wrap; user-select: all; }
.badge { display: inline-block; padding: .05rem .5rem; border-radius: 5px; font-size: .8rem; font-weight: 600; white-space: nowrap; }
summary { cursor: pointer; color: var(--info); font-size: .88rem; padding: .3rem 0; }
.file, .change, .note, .card > details > summary, figcaption, .targets, td, th { padding: .55rem .9rem; }

.diff { margin-top: .5rem; max-height: 40rem; overflow: auto; border: 1px solid var(--line); border-radius: 6px; }
.diff code { display: block; width: max-content; min-width: 100%; }
.diff code > * { display: block; padding: 0 .6rem; }
.change { display: grid; grid-template-columns: 5.8rem minmax(0, 1fr) minmax(0, 1fr); gap: .2rem .8rem; }
.values { display: flex; gap: .5rem; }
.arrow { flex: none; }
.list > *, .list details > * { display: block; width: fit-content; }
.list summary { display: list-item; }
.change .message { color: var(--quiet); font-size: .82rem; }
.values ins, .values del, .values .list span { padding: 0 .25rem; border-radius: 3px; }
table { width: 100%; border-collapse: collapse; text-align: left; }
td { border-top: 1px solid var(--line); }

.hosts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr)); gap: .75rem; align-items: start; }
.drawing { padding: 0 .9rem .4rem; }
svg { display: block; fill: var(--text); font-size: 14px; }
.strong { font-weight: 700; }
.health { fill: var(--tone); font-size: 12.5px; }
.branch { fill: none; stroke: var(--quiet); stroke-width: 1.5; }
.track { fill: var(--line); }
.share { fill: var(--info); }
.off { fill: none; stroke: var(--quiet); stroke-dasharray: 3 3; }

@media (max-width: 44rem) {
  main { padding: 1.25rem .75rem 3rem; }
  h1 { font-size: 1.3rem; }
  .change { grid-template-columns: minmax(0, 1fr); }
}
`;
