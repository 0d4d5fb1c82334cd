// The page carries uPlot as a plain script.
declare const uPlot: typeof import("uplot");
