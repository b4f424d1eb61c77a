// What the writer in io/html puts into the page. Most tables are stored by column. Times are in seconds, and trees are
// numbered depth first, with -1 as the parent of a root.

export interface Page {
  title: string;
  version: string;
  ranks: number;
  threads: number;
  /** 0 if unknown. */
  events: number;
  provenance: { command: string; date: string; hosts: string; mpi: string };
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
  /** Whether the report has no waiting. */
  isProfile: boolean;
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
  /** Whether a low value is a fault. */
  isJudged: boolean;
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
  /** Whether `share` is of the devices' time, and not of the allocation. */
  isOfDevices: boolean;
  /** Whether the time at `path` comes from samples. */
  isEstimate: boolean;
  /** The functions that samples found at `path`, if that is a gap between MPI calls. */
  sampled: { name: string; trail: string; share: number }[];
  indirectSeconds: number;
  /** What a replay predicts of its fix. */
  gain: { text: string; share: number; isBound: boolean } | null;
  /** Whether `seconds` is the most that it can lose. */
  isBound: boolean;
  /** The values of the explorer behind `seconds`. */
  cells: { metrics: Uint16Array; paths: Uint16Array; groups: Uint16Array };
  /** The first few ranges of the ranks that cause it. */
  causes: [number, number][];
  symptoms: Wait[];
  chain: Wait[];
}

export interface Topology {
  name: string;
  names: string[];
  sizes: number[];
  /** By cell, with the last dimension running fastest; -1 for none. */
  group: Int16Array;
}

export interface Timeline {
  /** In seconds. */
  tick: number;
  begin: number;
  /** When the first rank leaves MPI_Init. */
  started: number;
  end: number;
  /** The run's own times at even steps from `begin` to `end`. Empty if they are the same. */
  runTimes: Float64Array;
  /** The words that analyse the trace again. */
  command: string[];
  /** Runs of `ranks` that have `each` locations, and the names of the first locations. */
  locations: { ranks: Int32Array; each: Int32Array; name: string[] };
  /** None if the tracks have everything. */
  bins: Bins | null;

  /** The first and the last rank that were asked for. */
  drawnRanks: [number, number];
  /** Whether the tracks have every call of those. */
  isWhole: boolean;
  /** Packed tracks, with the number of their bars, waits, sends and receives. */
  parts: { count: number; rows: number[]; streams: Uint8Array[] }[];
  /** Of the tracks, in ticks. */
  timeUnit: number;
  /** The call paths in the tracks: their ids there, in ascending order, and their numbers in the page. */
  paths: { id: Int32Array; number: Int16Array };
  /** The names of the patterns of waiting, by id. */
  kinds: string[];

  /** Worst first. */
  waits: { kind: number; path: number; location: number; cause: number; begin: number; seconds: number }[];
  waitsOfArrival: number;
  /** The ranks with the largest delay costs, largest first. */
  blame: { rank: Int32Array; seconds: Float32Array; hasAll: boolean };
}

/** A row is a location, or else the master threads of `ranksEach` ranks. */
export interface Bins {
  width: number;
  isByLocation: boolean;
  ranksEach: number;
  /** By row and bin, in 255ths: computing, MPI, other runtimes, and waiting. */
  shares: Uint8Array[];
  /** By bin, the row that has most of the critical path, or -1. */
  critical: Int16Array;
}

/** The row sends bytes to the column, and waits ticks for it. */
export interface Matrix {
  tick: number;
  messages: PairSums;
  waiting: PairSums;
}

export interface PairSums {
  ranksEach: number;
  count: number;
  /** Packed, for each pair: the step to its row, its column, its amount, and how many things that sums up. */
  numbers: Uint8Array;
}
