// Jobs that start without mpirun. RANK, SIZE and FOLDER play the part of a framework's launcher.
#include <mpi.h>
#include <nvshmem.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "scenarios/scenario.hpp"

namespace symheap::test {
namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int number(const char* name) { return std::stoi(setting(name)); }
std::string path_of(const std::string& name) { return setting("FOLDER") + "/" + name; }

void publish(const std::string& name, const void* data, std::size_t bytes) {
  std::ofstream(path_of(name + ".part"))
      .write(static_cast<const char*>(data), static_cast<std::streamsize>(bytes));
  std::filesystem::rename(path_of(name + ".part"), path_of(name));
}

void fetch(const std::string& name, void* data, std::size_t bytes) {
  while (!std::filesystem::exists(path_of(name))) usleep(500);
  std::ifstream(path_of(name)).read(static_cast<char*>(data), static_cast<std::streamsize>(bytes));
}

void ring_without_mpi() {
  REQUIRE(shmem_my_pe() == number("RANK") && shmem_n_pes() == number("SIZE"));
  auto* inbox = static_cast<int*>(shmem_malloc(sizeof(int)));
  shmem_int_p(inbox, shmem_my_pe(), (shmem_my_pe() + 1) % shmem_n_pes());
  shmem_barrier_all();
  REQUIRE((shmem_int_g(inbox, shmem_my_pe()) + 1) % shmem_n_pes() == shmem_my_pe());
  shmem_finalize();
  int has_mpi = 1;
  MPI_Initialized(&has_mpi);
  REQUIRE(has_mpi == 0);
}

SCENARIO(by_id) {
  shmemx_unique_id_t id{};
  if (number("RANK") == 0) {
    if (shmemx_get_unique_id(&id) != 0) std::exit(1);
    publish("id", &id, sizeof id);
  }
  fetch("id", &id, sizeof id);
  if (!setting("SPOIL_ID").empty()) id.bytes[number("SPOIL_ID")] ^= 1;
  if (shmemx_init_with_id(number("RANK"), number("SIZE"), &id, 0, nullptr) != 0) std::exit(1);
  ring_without_mpi();
}

SCENARIO(by_nvshmem_id) {
  nvshmemx_uniqueid_t id = NVSHMEMX_UNIQUEID_INITIALIZER;
  if (number("RANK") == 0) {
    REQUIRE(nvshmemx_get_uniqueid(&id) == 0);
    publish("id", &id, sizeof id);
  }
  fetch("id", &id, sizeof id);
  nvshmemx_init_attr_t attr;
  std::memset(&attr, 0xa5, sizeof attr);
  nvshmemx_set_attr_uniqueid_args(number("RANK"), number("SIZE"), &id, &attr);
  REQUIRE(nvshmemx_init_attr(NVSHMEMX_INIT_WITH_UNIQUEID, &attr) == 0);
  nvshmem_init();
  nvshmem_finalize();
  ring_without_mpi();
  if (!setting("FAIL_ONCE").empty()) {
    setenv("SYMHEAP_TIMEOUT", "soon", 1);
    REQUIRE(nvshmemx_hostlib_init_attr(0, nullptr) != 0);
    unsetenv("SYMHEAP_TIMEOUT");
  }
  nvshmem_init();
  ring_without_mpi();
}

int gather_by_files(void* all, const void* mine, std::size_t bytes, void* context) {
  const std::string round = std::to_string(++*static_cast<int*>(context)) + ".";
  publish(round + setting("RANK"), mine, bytes);
  for (int pe = 0; pe < number("SIZE"); ++pe)
    fetch(round + std::to_string(pe), static_cast<char*>(all) + pe * bytes, bytes);
  return 0;
}

SCENARIO(by_all_gather) {
  int rounds = 0;
  REQUIRE(shmemx_init_with_all_gather(number("RANK"), number("SIZE"), gather_by_files, &rounds, 0,
                                      nullptr) == 0);
  ring_without_mpi();
}

SCENARIO(all_gather_fails) {
  shmemx_init_with_all_gather(
      0, 2, [](void*, const void*, std::size_t, void*) { return 7; }, nullptr, 0, nullptr);
}

}  // namespace
}  // namespace symheap::test
