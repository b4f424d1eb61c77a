// A finding: what is lost, what causes it, through which waits, and what to try.
import { page, pathName, pathTrail } from "./data.js";
import { div, element, prose, span } from "./dom.js";
import { explorerLink } from "./explorer.js";
import { percent, seconds } from "./format.js";
import { isInTimeline } from "./timeline_jumps.js";

/**
 * @param {string} className
 * @param {string} role
 * @param {{path: number, ranks: string}} place
 * @param {string} href
 * @param {string} more
 * @param {string} name
 */
function chainStep(className, role, { path, ranks }, href, more, name = pathName(path)) {
  const link = element(
    "a",
    { href, title: pathTrail(path, 12) },
    span("role", role),
    element("code", {}, name),
    span("muted", [ranks, more].filter(Boolean).join(" · ")),
  );
  return element("li", { class: className }, link);
}

/**
 * What the fix gains, or without a replay what is lost.
 * @param {import("./schema.js").Finding} finding
 */
function worth({ gain, seconds: lost, share, isBound, isOfDevices }) {
  const [figure, meaning] = gain
    ? [percent(Math.max(gain.share, 0)), gain.isBound ? "shorter, at most" : "shorter when fixed"]
    : [
        `${isBound ? "up to " : ""}${seconds(lost)}`,
        `${isBound ? "at most " : ""}${percent(share)} of ${isOfDevices ? "the devices' time" : "the allocation"}`,
      ];
  return div("loss", element("strong", {}, figure), span("muted", meaning));
}

/**
 * @param {import("./schema.js").Finding} finding
 * @param {number} index
 */
export function findingCard(finding, index) {
  const { gain } = finding;
  const inExplorer = `#explorer?finding=${index}`;
  const waits = finding.chain.length > 0 ? finding.chain : finding.symptoms.slice(0, 1);
  const chain = element(
    "ol",
    { class: "chain", "aria-label": "Chain of causes" },
    chainStep("cause", "cause", finding, inExplorer, finding.source, finding.sampled[0]?.name),
    ...waits.map((wait, step) =>
      chainStep("effect", step > 0 ? `then ${wait.name}` : wait.name, wait, explorerLink(wait.metric, wait.path), ""),
    ),
  );
  const symptoms = finding.symptoms.map(
    (wait) => `${seconds(wait.seconds)} of ${wait.name}, most in \`${pathName(wait.path)}\``,
  );
  const samples = finding.sampled.map(({ trail, share }) => `${percent(share)} of it in \`${trail}\``);
  const indirect =
    finding.indirectSeconds > 0 ? ` ${seconds(finding.indirectSeconds)} of it comes through other waits.` : "";
  return element(
    "article",
    { class: "card finding" },
    element("header", {}, span("rank", String(index + 1)), element("h3", {}, ...prose(finding.title)), worth(finding)),
    gain !== null && element("p", {}, element("strong", {}, "Gain: "), ...prose(gain.text)),
    element("p", { class: "muted trail" }, pathTrail(finding.path, 6)),
    finding.detail && element("p", {}, ...prose(finding.detail)),
    finding.isEstimate && div("note", "The time of this function is an estimate from samples."),
    samples.length > 0 && element("p", {}, ...prose(`Samples put ${samples.join(", ")}.`)),
    waits.length > 0 && chain,
    symptoms.length > 0 && element("p", {}, ...prose(`It shows as ${symptoms.slice(0, 3).join("; ")}.${indirect}`)),
    element("p", { class: "advice" }, element("strong", {}, "Try: "), ...prose(finding.advice)),
    div(
      "links",
      page.timeline !== null &&
        isInTimeline(finding, page.timeline) &&
        element("a", { href: `#timeline?finding=${index}` }, "Show in the timeline"),
      element("a", { href: inExplorer }, "Show in the explorer"),
    ),
  );
}
