"""The API: every routine, its types, its scopes and what it forwards to. It holds no logic."""

from model import Routine, Scope, Type

ANYWHERE = Scope.HOST | Scope.THREAD | Scope.GROUP
HOST_OR_THREAD = Scope.HOST | Scope.THREAD

_BASIC = {
    "float": "float", "double": "double", "longdouble": "long double",
    "char": "char", "schar": "signed char", "short": "short", "int": "int", "long": "long",
    "longlong": "long long", "uchar": "unsigned char", "ushort": "unsigned short",
    "uint": "unsigned int", "ulong": "unsigned long", "ulonglong": "unsigned long long",
}


def types(names: str) -> tuple[Type, ...]:
    def one(name: str) -> Type:
        c_type = _BASIC.get(name, f"{name}_t")
        return Type(name, c_type, f"sizeof({c_type})", name in _BASIC, name != "longdouble")

    return tuple(one(name) for name in names.split())


INTEGER = types("int long longlong uint ulong ulonglong int32 int64 uint32 uint64 size ptrdiff")
SYNC = INTEGER + types("short ushort")
RMA = SYNC + types("float double longdouble char schar uchar int8 int16 uint8 uint16")
SIZED = tuple(Type(str(bits), "void", str(bits // 8)) for bits in (8, 16, 32, 64, 128))
MEM = (Type("mem", "void", "1"),)


def transfer(verb: str, suffix: str, parameters: str, forward: str) -> list[Routine]:
    """A routine that exists for each type, for each element size, and for bytes."""
    return [
        Routine(f"void shmem_$N_{verb}{suffix}({parameters})", forward, ANYWHERE, RMA,
                f"shmem_{verb}{suffix}"),
        Routine(f"void shmem_{verb}$N{suffix}({parameters})", forward, ANYWHERE, SIZED + MEM),
    ]


SETUP = [
    Routine("void shmem_init()", "init()"),
    Routine("int shmem_init_thread(int requested, int* provided)",
            "init_thread(requested, provided)"),
    Routine("int shmemx_init_attr(unsigned mask, const shmemx_init_attr_t* attr)",
            "init_attr(mask, attr)"),
    Routine("void shmem_finalize()", "finish_job()"),
    Routine("void shmem_global_exit(int status)", "exit_globally(status)", noreturn=True),
    Routine("void shmem_query_thread(int* provided)", "query_thread(provided)"),
    Routine("void shmem_query_initialized(int* initialized)", "query_initialized(initialized)"),
    Routine("void shmem_info_get_version(int* major, int* minor)",
            "info_get_version(major, minor)"),
    Routine("void shmem_info_get_name(char* name)", "info_get_name(name)"),
    Routine("int shmem_my_pe()", "my_pe($call)", HOST_OR_THREAD),
    Routine("int shmem_n_pes()", "n_pes($call)", HOST_OR_THREAD),
    Routine("int shmem_pe_accessible(int pe)", "pe_accessible($call, pe)"),
    Routine("int shmem_addr_accessible(const void* addr, int pe)",
            "peer_pointer($call, addr, pe) != nullptr ? 1 : 0", HOST_OR_THREAD),
    Routine("void* shmem_ptr(const void* dest, int pe)", "peer_pointer($call, dest, pe)",
            HOST_OR_THREAD),
]

MEMORY = [
    Routine("void* shmem_malloc(size_t size)", "allocate($name, 1, size)"),
    Routine("void* shmem_malloc_with_hints(size_t size, long hints)", "allocate($name, 1, size)"),
    Routine("void* shmem_align(size_t alignment, size_t size)", "allocate($name, alignment, size)"),
    Routine("void* shmem_calloc(size_t count, size_t size)", "allocate_zeroed($name, count, size)"),
    Routine("void* shmem_realloc(void* ptr, size_t size)", "reallocate($name, ptr, size)"),
    Routine("void shmem_free(void* ptr)", "release(ptr)"),
    Routine("void shmemx_get_heap_stats(shmemx_heap_stats_t* stats)", "get_heap_stats(stats)"),
]

_ARRAYS = "$T* dest, const $T* source, size_t nelems"
_COMPLETIONS = {"": "Completion::kBlocking", "_nbi": "Completion::kNonBlocking"}

PUT_AND_GET = [
    routine
    for verb in ("put", "get")
    for suffix, completion in _COMPLETIONS.items()
    for routine in transfer(verb, suffix, f"{_ARRAYS}, int pe",
                            f"{verb}($call, {completion}, dest, source, nelems, $S, pe)")
] + [
    Routine("void shmem_$N_p($T* dest, $T value, int pe)", "put_value($call, dest, value, pe)",
            ANYWHERE, RMA, "shmem_p"),
    Routine("$T shmem_$N_g(const $T* source, int pe)", "get_value($call, source, pe)",
            ANYWHERE, RMA, "shmem_g"),
]

SIGNAL = [
    routine
    for suffix in ("_signal", "_signal_nbi")
    for routine in transfer(
        "put", suffix, f"{_ARRAYS}, uint64_t* sig_addr, uint64_t signal, int sig_op, int pe",
        "put_signal($call, dest, source, nelems, $S, sig_addr, signal, sig_op, pe)")
] + [
    Routine("uint64_t shmem_signal_fetch(const uint64_t* sig_addr)",
            "signal_fetch($call, sig_addr)", ANYWHERE),
    Routine("uint64_t shmem_signal_wait_until(uint64_t* sig_addr, int cmp, uint64_t cmp_value)",
            'wait_until($call, "sig_addr", sig_addr, cmp, cmp_value)', ANYWHERE),
]

SYNCHRONISATION = [
    Routine("void shmem_$N_wait_until($T* ivar, int cmp, $T cmp_value)",
            'wait_until($call, "ivar", ivar, cmp, cmp_value)', ANYWHERE, SYNC, "shmem_wait_until"),
    Routine("int shmem_$N_test($T* ivar, int cmp, $T cmp_value)",
            "test($call, ivar, cmp, cmp_value)", ANYWHERE, SYNC, "shmem_test"),
    Routine("void shmem_fence()", "fence($call)", ANYWHERE),
    Routine("void shmem_quiet()", "quiet($call)", ANYWHERE),
    Routine("void shmem_barrier_all()", "barrier_all($call)", ANYWHERE),
    Routine("void shmem_sync_all()", "barrier_all($call)", ANYWHERE),
]

# Each family becomes one source file, so that they compile side by side.
FAMILIES = {
    "setup": SETUP + MEMORY,
    "rma": PUT_AND_GET,
    "synchronisation": SIGNAL + SYNCHRONISATION,
}
