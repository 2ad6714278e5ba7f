// What the generated forwards call on the host, beside the algorithms themselves.
#pragma once

#include <shmemx.h>

#include <cstddef>
#include <symheap/algorithms/atomics.hpp>
#include <symheap/algorithms/collective.hpp>
#include <symheap/algorithms/wait.hpp>

#include "api/short_ways.hpp"
#include "runtime/process.hpp"

namespace symheap::core {

void init();
void start_pes_once();
int init_thread(int requested, int* provided);
int init_attr(unsigned mask, const shmemx_init_attr_t* attr);
int get_unique_id(shmemx_unique_id_t* id);
int init_with_id(int rank, int size, const shmemx_unique_id_t* id, unsigned mask,
                 const shmemx_init_attr_t* attr);
int init_with_all_gather(int rank, int size, shmemx_all_gather_t all_gather, void* context,
                         unsigned mask, const shmemx_init_attr_t* attr);
int serve_module(const char* routine, void* module, int flags, bool gives);
void query_thread(int* provided);
void query_initialized(int* initialized);
void info_get_version(int* major, int* minor);
void info_get_name(char* name);

int my_pe(const HostCall& call);
int n_pes(const HostCall& call);
int pe_accessible(const HostCall& call, int pe);
bool is_accessible(const HostCall& call, const void* addr, int pe);
void* peer_pointer(const HostCall& call, const void* dest, int pe);
void barrier_all(const HostCall& call);

// These check no argument, and so must look for the job. Destructors may come after an exit's
// finalize.
void require_job_unless_exiting();

SYMHEAP_INLINE HostCall unless_destroyed(const HostCall& call, shmem_ctx_t ctx) {
  if (call.pes.size != 0) return unless_destroyed<HostCall>(call, ctx);
  require_job_unless_exiting();
  return call;
}

SYMHEAP_INLINE void fence(const HostCall& call) {
  if (SYMHEAP_UNLIKELY(call.pes.size == 0)) return require_job_unless_exiting();
  fence<HostCall>(call);
}

SYMHEAP_INLINE void quiet(const HostCall& call) {
  if (SYMHEAP_UNLIKELY(call.pes.size == 0)) return require_job_unless_exiting();
  quiet<HostCall>(call);
}

int split_strided(shmem_team_t parent, const PeSet& triplet, const shmem_team_config_t* config,
                  long mask, shmem_team_t* new_team);
int split_2d(shmem_team_t parent, int xrange, const shmem_team_config_t* xconfig, long xmask,
             shmem_team_t* xteam, const shmem_team_config_t* yconfig, long ymask,
             shmem_team_t* yteam);
void destroy_team(shmem_team_t team);
int team_config(shmem_team_t team, long mask, shmem_team_config_t* config);
int team_sync(const HostCall& call, shmem_team_t team);
int collective(const HostCall& call, shmem_team_t team, const Collective& c,
               Arithmetic arithmetic = {});

// The PEs of a deprecated collective.
struct ActiveSet {
  int start;
  int log_stride;
  int size;
  long* sync;
};

void team_sync(const HostCall& call, const ActiveSet& set);
void collective(const HostCall& call, const ActiveSet& set, Collective c,
                Arithmetic arithmetic = {});

// Throws Error if it is negative.
std::size_t element_count(int nreduce);

// For an argument through which a routine returns something. Throws Error if it is null.
void require_pointer(const char* argument, const void* pointer);

}  // namespace symheap::core
