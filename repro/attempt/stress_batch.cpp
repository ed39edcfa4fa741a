#include "attempt/stress_batch.h"

#include "text/json_walk.h"

namespace gpurepro::inline attempt {

GPUREPRO_DEFINE_JSON(Turn, algorithm, launches);
GPUREPRO_DEFINE_JSON(LaneOrder, op, seed, workspace_limit, turns, reals, returns);
GPUREPRO_DEFINE_JSON(StressBatch, lanes, free_bytes, scatter, destroy_handles, graphs, seconds);
GPUREPRO_DEFINE_JSON(TurnReport, began, verified, replayed, failure, uncertain, starved, timed, seconds,
                     unverified);
GPUREPRO_DEFINE_JSON(PatternReport, failure, free_bytes, tested_bytes);
GPUREPRO_DEFINE_JSON(BatchReport, lanes, failure, least_free_bytes, free_bytes_after);

}  // namespace gpurepro::inline attempt
