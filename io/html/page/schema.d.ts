// What the writer in io/html puts into the page. Most tables are stored by column. Times are in seconds, and trees are
// numbered depth first, with -1 as the parent of a root.

export interface Page {
  title: string;
  version: string;
  ranks: number;
  threads: number;
  /** 0 if unknown. */
  events: number;
  /** Empty if the whole run is known. */
  whyPartial: string;
  /** A sentence on the part of the run that is shown. Empty for all of it. */
  focus: string;
  intervals: number;
  skipped: string[];
  defects: { title: string; count: number; place: string; meaning: string }[];
  correction: { violations: number; left: number; largestShift: number } | null;
  assessment: Assessment;

  metrics: {
    parent: Int32Array;
    name: string[];
    title: string[];
    unit: string[];
    description: string[];
    advice: string[];
  };
  regions: { name: string[]; source: string[] };
  /** `folded` call paths are left out, and count towards their nearest caller that is not. */
  paths: { parent: Int32Array; region: Uint16Array; folded: number };
  system: { parent: Int32Array; name: string[] };
  /** The leaves of the system tree: locations, ranks or ranges of ranks, with their first rank and their locations. */
  groups: { item: Int32Array; rank: Int32Array; size: Int32Array; ranksEach: number };
  topologies: Topology[];
  /** Sums over all locations. The rows of metric m start at first[m]. */
  totals: { first: Int32Array; path: Uint16Array; value: Float64Array };
  /** The largest totals, with values by group and then row. Path -1 stands for all paths that have no row. */
  spread: { metric: Int32Array; path: Int32Array; value: Float32Array };

  /** These two need a trace. */
  timeline: Timeline | null;
  matrix: Matrix | null;
}

export interface Assessment {
  verdict: string;
  duration: number;
  allocation: number;
  time: { name: string; title: string; seconds: number }[];
  waits: Wait[];
  findings: Finding[];
  minorFindings: Finding[];
  warnings: { text: string; advice: string; filter: string }[];
  efficiency: { isEstimate: boolean; factors: Factor[] } | null;
}

export interface Factor {
  title: string;
  meaning: string;
  level: number;
  value: number;
}

export interface Wait {
  name: string;
  metric: string;
  path: number;
  ranks: string;
  seconds: number;
}

export interface Finding {
  title: string;
  detail: string;
  advice: string;
  path: number;
  ranks: string;
  source: string;
  seconds: number;
  share: number;
  /** The functions that samples found at `path`, if that is a gap between MPI calls. */
  sampled: { name: string; trail: string; share: number }[];
  indirectSeconds: number;
  /** What a replay predicts of its fix. */
  gain: { text: string; share: number; isBound: boolean } | null;
  /** The metric that shows it best. */
  metric: string;
  symptoms: Wait[];
  chain: Wait[];
  /** An index into the timeline's waits. */
  instance: number | null;
}

export interface Topology {
  name: string;
  names: string[];
  sizes: number[];
  /** By cell, with the last dimension running fastest; -1 for none. */
  group: Int16Array;
}

export interface Timeline {
  begin: number;
  /** When the first rank leaves MPI_Init. */
  started: number;
  end: number;
  bins: number;
  ranksEach: number;
  /** By row and bin, in 255ths: computing, MPI without waiting, waiting, and being on the critical path. */
  shares: Uint8Array[];
  /** Whether the strips cover the whole run. */
  isComplete: boolean;
  /** Where single calls are known. These three tables are sorted by rank, then time. */
  strips: { rank: Int32Array; begin: Float64Array; end: Float64Array };
  critical: { rank: Int32Array; begin: Float64Array; end: Float64Array };
  calls: {
    rank: Int32Array;
    begin: Float64Array;
    end: Float64Array;
    waiting: Float32Array;
    path: Int16Array;
    /** The call path that takes most of the time since the call before, or -1, and its share in 255ths. */
    before: Int16Array;
    beforeShare: Uint8Array;
  };
  messages: { from: Int32Array; to: Int32Array; sent: Float64Array; received: Float64Array };
  /** Worst first. */
  waits: Instance[];
}

export interface Instance {
  name: string;
  path: number;
  rank: number;
  cause: number;
  begin: number;
  seconds: number;
  /** Its surroundings. */
  from: number;
  to: number;
  ranks: Int32Array;
}

export interface Matrix {
  ranksEach: number;
  /** row × size + column. The row sends to the column, and waits for it. */
  cell: Uint16Array;
  bytes: Float32Array;
  messages: Float32Array;
  waiting: Float32Array;
}
