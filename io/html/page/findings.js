// A finding: what is lost, what causes it, through which waits, and what to try.
import { metricNamed, pathName, pathTrail } from "./data.js";
import { div, element, span } from "./dom.js";
import { explorerLink } from "./explorer.js";
import { percent, seconds } from "./format.js";
import { timelineLink } from "./timeline.js";

/**
 * A sentence whose names of code stand between backticks.
 * @param {string} text
 */
export function prose(text) {
  const unbroken = (/** @type {string} */ words) => words.replace(/(\d) ([mµn]?s)\b/g, "$1\u00a0$2");
  return text.split("`").map((part, index) => (index % 2 === 1 ? element("code", {}, part) : unbroken(part)));
}

/**
 * @param {string} className
 * @param {string} role
 * @param {{metric: string, path: number, ranks: string}} place
 * @param {string} more
 * @param {string} name
 */
function chainStep(className, role, { metric, path, ranks }, more, name = pathName(path)) {
  const link = element(
    "a",
    { href: explorerLink(metric, path), title: pathTrail(path, 12) },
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
function worth({ gain, seconds: lost, share }) {
  const [figure, meaning] = gain
    ? [percent(Math.max(gain.share, 0)), gain.isBound ? "shorter, at most" : "shorter when fixed"]
    : [seconds(lost), `${percent(share)} of the allocation`];
  return div("loss", element("strong", {}, figure), span("muted", meaning));
}

/**
 * @param {import("./schema.js").Finding} finding
 * @param {number} index
 */
export function findingCard(finding, index) {
  const { gain } = finding;
  const waits = finding.chain.length > 0 ? finding.chain : finding.symptoms.slice(0, 1);
  const chain = element(
    "ol",
    { class: "chain", "aria-label": "Chain of causes" },
    chainStep("cause", "cause", finding, finding.source, finding.sampled[0]?.name),
    ...waits.map((wait, step) => chainStep("effect", step > 0 ? `then ${wait.name}` : wait.name, wait, "")),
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
    samples.length > 0 && element("p", {}, ...prose(`Samples put ${samples.join(", ")}.`)),
    waits.length > 0 && chain,
    symptoms.length > 0 && element("p", {}, ...prose(`It shows as ${symptoms.slice(0, 3).join("; ")}.${indirect}`)),
    element("p", { class: "advice" }, element("strong", {}, "Try: "), ...prose(finding.advice)),
    div(
      "links",
      finding.instance !== null && element("a", { href: timelineLink(finding.instance) }, "Show in the timeline"),
      metricNamed(finding.metric) >= 0 &&
        element("a", { href: explorerLink(finding.metric, finding.path) }, "Show in the explorer"),
    ),
  );
}
