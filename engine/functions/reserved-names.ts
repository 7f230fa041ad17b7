/**
 * No function of a plan or of the host may take these names. The list never grows: any other built-in gives way to a
 * user's function of its name, so that adding one breaks no saved view. For that reason, too, rewrites and front ends
 * count on no other name.
 */
const RESERVED: ReadonlySet<string> = new Set(
  `add subtract multiply divide quotient remainder negate equal notequal less lessorequal greater greaterorequal isin
  inrange and or not ifelse isnull ismissing coalesce ensure nullif abs signum sign floor ceil ceiling round clamp
  sqrt cbrt pow power exp log ln log2 log10 pi sin cos tan asin acos atan atan2 xor absavg lowerbin upperbin length
  isempty touppercase upper tolowercase lower foldcase trim substring charat indexof contains startswith endswith
  replace split concat padstart padend like ilike matches regexextract regexreplace cast trycast parseint parselong
  parsedouble parseboolean timestamp wallclock duration year quarter month day weekday dayofyear isoweek hour minute
  second date yearstart quarterstart monthstart weekstart daystart hourstart addmonths epochmillis epochseconds
  fromepochmillis fromepochseconds formattime now size at field count sum avg mean min max countdistinct
  approxdistinct first last anyvalue median percentile var std abssum wsum wavg argmin argmax corr rownumber rank
  denserank lag lead delta fillforward valueat cumsum cummin cummax ema rollingsum rollingavg rollingmin rollingmax
  framesum framemin framemax framevalue`.split(/\s+/),
);

export function isReserved(name: string): boolean {
  return RESERVED.has(name.toLowerCase());
}
