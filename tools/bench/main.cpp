#include <mpi.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "harness.hpp"
#include "plot.hpp"

namespace bench {
namespace {

void write_file(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text << '\n').flush()) throw std::runtime_error("cannot write " + path);
}

std::string json_of(const Harness& harness) {
  nlohmann::json rows;
  for (const Result& r : harness.results()) {
    rows.push_back({{"row", r.row.name()},
                    {"part", r.row.part},
                    {"series", r.row.series},
                    {"bytes", r.row.bytes},
                    {"is_drawn", !r.row.note.empty()},
                    {"traffic", r.row.traffic},
                    {"unit", r.unit},
                    {"median", r.median},
                    {"least", r.least},
                    {"most", r.most}});
  }
  return nlohmann::json{{"library", kLibraryName},
                        {"pes", harness.pes()},
                        {"seed", harness.options().seed},
                        {"rows", rows}}
      .dump();
}

// Returns the exit status.
int run(Options options) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (options.memory != "host" && !select_gpu(rank) && options.memory.empty())
    options.memory = "host";
  Harness harness(options);
  if (options.network && harness.pes() < 2) throw std::runtime_error("--network needs two PEs");

  const bool on_gpu = options.memory != "host";
  Harness::meet();
  const double before = on_gpu ? gpu_mebibytes_used() : 0;
  Harness::meet();
  harness.record("init and first malloc", "ms", 1e3 * seconds_of([&] { start_library(options); }));
  Harness::meet();
  if (on_gpu) {
    harness.record("GPU memory taken by init, all PEs of a GPU", "MiB",
                   gpu_mebibytes_used() - before);
  }
  run_rows(harness, on_gpu);
  stop_library();
  if (rank != 0) return 0;
  if (!options.json.empty()) write_file(options.json, json_of(harness));
  if (!options.plot.empty()) {
    const std::string title = kLibraryName + (" on " + std::to_string(harness.pes()) + " PEs");
    write_file(options.plot, bar_chart(title, harness.results()));
  }
  return harness.has_failed() ? 1 : 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::Options options;
  CLI::App app("Times the library and checks the data that it moves. Start it under mpirun.");
  app.add_option("--filter", options.filter, "Only rows that match this regular expression");
  app.add_option("--memory", options.memory, "Where the heap lives; by default on the GPU, if any")
      ->check(CLI::IsMember({"gpu", "gpu-fixed", "host"}));
  app.add_option("--samples", options.samples, "Samples of each row")->check(CLI::Range(1, 1000));
  app.add_option("--seed", options.seed,
                 "Draws the odd sizes, their alignments and a block's size");
  app.add_option("--largest", options.largest, "The size of each of the two buffers, such as 1GiB")
      ->transform(CLI::AsSizeValue(false))
      ->check(CLI::Range(4 * bench::kMiB, 1024 * bench::kMiB));
  app.add_option("--json", options.json, "Also write the results to this file");
  app.add_option("--plot", options.plot, "Also draw the results in this SVG file");
  app.add_flag("--quick", options.quick, "Few repeats, to check rather than to time");
  app.add_flag("--team-heap", options.team_heap,
               "Puts symheap's buffers in a heap of the world, not the default one");
  app.add_flag("--network", options.network,
               "The rows for two nodes, from the first PE to the last");
  CLI11_PARSE(app, argc, argv);

  MPI_Init(&argc, &argv);
  const int status = bench::run(options);
  int finalized = 0;  // Open MPI's shmem_finalize does it.
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Finalize();
  return status;
} catch (const std::exception& error) {
  std::cerr << "symheap-bench: " << error.what() << '\n';
  return 1;
}
