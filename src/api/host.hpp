// What the generated forwards call on the host, beside the algorithms themselves.
#pragma once

#include <shmemx.h>

#include <cstddef>
#include <symheap/algorithms/rma.hpp>
#include <symheap/algorithms/wait.hpp>

#include "runtime/process.hpp"

namespace symheap::core {

void init();
int init_thread(int requested, int* provided);
int init_attr(unsigned mask, const shmemx_init_attr_t* attr);
void query_thread(int* provided);
void query_initialized(int* initialized);
void info_get_version(int* major, int* minor);
void info_get_name(char* name);

int my_pe(const HostCall& call);
int n_pes(const HostCall& call);
int pe_accessible(const HostCall& call, int pe);
void* peer_pointer(const HostCall& call, const void* dest, int pe);
void barrier_all(const HostCall& call);

void* allocate(const char* routine, std::size_t alignment, std::size_t size);
void* allocate_zeroed(const char* routine, std::size_t count, std::size_t size);
void* reallocate(const char* routine, void* ptr, std::size_t size);
void release(void* ptr);
void get_heap_stats(shmemx_heap_stats_t* stats);

// For an argument through which a routine returns something. Throws Error if it is null.
void require_pointer(const char* argument, const void* pointer);

}  // namespace symheap::core
