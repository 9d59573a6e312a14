/* What Cython cannot say: prefetch, bit scans, atomics, CPU dispatch, huge pages and OpenMP calls. */
#ifndef MOIETY_SHIMS_H
#define MOIETY_SHIMS_H

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#ifdef _OPENMP
#include <omp.h>
/* Unlike the calling thread's affinity mask, this stays right when OMP_PROC_BIND pins that thread. */
#define mo_openmp_cores() omp_get_num_procs()
#else
#define mo_openmp_cores() 0
#endif

/* Compiles a function for AVX2 as well as for the baseline CPU; the loader picks one. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__) && \
    __GNUC__ >= 12 && !defined(MOIETY_BASELINE_ONLY)
#define MO_DISPATCH __attribute__((target_clones("arch=x86-64-v3", "default")))
/* Cython repeats a function's return type, attribute and all, on its result variable. */
#pragma GCC diagnostic ignored "-Wattributes"
#else
#define MO_DISPATCH
#endif

#ifdef _MSC_VER
#include <intrin.h>
#define MO_INLINE __forceinline
#define mo_prefetch(address) ((void)(address))
#define mo_popcount(word) ((int)__popcnt64(word))
#define mo_fetch_add(target, amount) _InterlockedExchangeAdd64((volatile __int64 *)(target), amount)
#define mo_load(source) (*(volatile const int32_t *)(source))
#define mo_store(target, value) (*(volatile int32_t *)(target) = (value))
#define mo_compare_swap(target, expected, value) \
    (_InterlockedCompareExchange((volatile long *)(target), value, expected) == (expected))
static inline int mo_lowest_bit(uint64_t word) {
    unsigned long position;
    _BitScanForward64(&position, word);
    return (int)position;
}
#else
#define MO_INLINE __attribute__((always_inline))
#define mo_prefetch(address) __builtin_prefetch(address)
#define mo_popcount(word) __builtin_popcountll(word)
#define mo_fetch_add(target, amount) __atomic_fetch_add(target, amount, __ATOMIC_RELAXED)
#define mo_load(source) __atomic_load_n(source, __ATOMIC_RELAXED)
#define mo_store(target, value) __atomic_store_n(target, value, __ATOMIC_RELAXED)
#define mo_compare_swap(target, expected, value) __sync_bool_compare_and_swap(target, expected, value)
#define mo_lowest_bit(word) __builtin_ctzll(word)
#endif

static inline double mo_seconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#ifdef _WIN32
__declspec(dllimport) void __stdcall Sleep(unsigned long milliseconds);
#define mo_nap() Sleep(1)
#else
#define mo_nap() nanosleep(&(struct timespec){0, 100000}, NULL)
#endif

#ifdef __linux__
#include <sys/mman.h>
#endif

/* malloc that asks for huge pages: random access to a large array is otherwise bound by the TLB. */
static inline void *mo_allocate(size_t n_bytes) {
#if defined(__linux__) && defined(MADV_HUGEPAGE)
    const size_t huge_page = (size_t)2 << 20;
    if (n_bytes >= huge_page) {
        void *block;
        if (posix_memalign(&block, huge_page, n_bytes) != 0) return NULL;
        madvise(block, n_bytes, MADV_HUGEPAGE);
        return block;
    }
#endif
    return malloc(n_bytes ? n_bytes : 1);
}

#endif
