/* Sixteen doubles that are worked on together. Sums across lanes add in one order on every CPU.
 * A module that defines MOIETY_WIDE_LANES gets AVX-512, and may run only if mo_has_wide_lanes(). */
#ifndef MOIETY_LANES_H
#define MOIETY_LANES_H

#include "shims.h"

#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(MOIETY_BASELINE_ONLY)
#define MO_CAN_WIDEN
#define mo_has_wide_lanes() (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("bmi2"))
#else
#define mo_has_wide_lanes() 0
#endif

#if defined(MO_CAN_WIDEN) && defined(MOIETY_WIDE_LANES)
#include <immintrin.h>
#define MO_LANE_TARGET __attribute__((target("avx512dq,bmi,bmi2")))
#define MO_LANE_OP static inline MO_INLINE MO_LANE_TARGET
#define MO_WIDTH 8
typedef __m512d mo_part;
#define MO_ADD_SOME(old, x, mask) _mm512_mask_add_pd(old, (__mmask8)((mask) >> 8 * i), old, x)
#define MO_BLEND(old, x, mask) _mm512_mask_mov_pd(old, (__mmask8)((mask) >> 8 * i), x)
#elif defined(__GNUC__)
#define MO_WIDTH 4
typedef double mo_part __attribute__((vector_size(32), aligned(8)));
typedef int64_t mo_flags __attribute__((vector_size(32)));
#define MO_ADD_SOME(old, x, mask) ((old) + MO_BLEND((mo_part){0}, x, mask))
#define MO_BITS ((mo_flags){1, 2, 4, 8} << 4 * i)
#define MO_BLEND(old, x, mask) \
    (mo_part)((mo_flags)(old) ^ (((mo_flags)(old) ^ (mo_flags)(x)) & ((MO_BITS & (int64_t)(mask)) == MO_BITS)))
#else
#define MO_WIDTH 1
typedef double mo_part;
#define MO_ADD_SOME(old, x, mask) ((old) + MO_BLEND((mo_part){0}, x, mask))
#define MO_BLEND(old, x, mask) ((mask) >> i & 1 ? (x) : (old))
#endif

#ifndef MO_LANE_TARGET
#define MO_LANE_TARGET MO_DISPATCH
#define MO_LANE_OP static inline MO_INLINE
#endif

#define MO_LANES 16
#define MO_EACH for (int i = 0; i < MO_LANES / MO_WIDTH; i++)

typedef struct {
    mo_part parts[MO_LANES / MO_WIDTH];
} mo_lanes;

MO_LANE_OP void mo_lanes_clear(mo_lanes *out) { MO_EACH out->parts[i] = (mo_part){0}; }
MO_LANE_OP void mo_lanes_add(mo_lanes *out, const mo_lanes *x) { MO_EACH out->parts[i] += x->parts[i]; }
MO_LANE_OP void mo_lanes_divide(mo_lanes *out, const mo_lanes *x) { MO_EACH out->parts[i] /= x->parts[i]; }

MO_LANE_OP void mo_lanes_scale(mo_lanes *out, const mo_lanes *x, double factor) {
    MO_EACH out->parts[i] = x->parts[i] * factor;
}

MO_LANE_OP void mo_lanes_add_some(mo_lanes *out, const mo_lanes *x, uint32_t mask) {
    MO_EACH out->parts[i] = MO_ADD_SOME(out->parts[i], x->parts[i], mask);
}

/* Overwrites only the lanes whose bits are in the mask. */
MO_LANE_OP void mo_lanes_blend(mo_lanes *out, const mo_lanes *x, uint32_t mask) {
    MO_EACH out->parts[i] = MO_BLEND(out->parts[i], x->parts[i], mask);
}

/* Sixteen small whole numbers, in a quarter of the bytes. */
typedef struct {
#ifdef __GNUC__
    uint16_t items __attribute__((vector_size(2 * MO_LANES), aligned(2)));
#else
    uint16_t items[MO_LANES];
#endif
} mo_tallies;

/* Adds the lanes whose bits are in the mask, and sets in `bits` every bit that any sum has. */
MO_LANE_OP void mo_tallies_add_some(mo_tallies *out, const mo_tallies *x, uint16_t mask, mo_tallies *bits) {
#ifdef __GNUC__
    const mo_tallies own = {{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768}};
    bits->items |= out->items += x->items & (__typeof__(own.items))((own.items & mask) == own.items);
#else
    MO_EACH bits->items[i] |= out->items[i] += mask >> i & 1 ? x->items[i] : 0;
#endif
}

MO_LANE_OP void mo_lanes_widen(mo_lanes *out, const mo_tallies *x) {
#if MO_WIDTH == 8
    MO_EACH out->parts[i] = _mm512_cvtepi64_pd(_mm512_cvtepu16_epi64(_mm_loadu_si128((const __m128i *)x + i)));
#else
    for (int i = 0; i < MO_LANES; i++) ((double *)out)[i] = ((const uint16_t *)x)[i];
#endif
}

MO_LANE_OP double mo_lanes_dot(const mo_lanes *x, const mo_lanes *y) {
    mo_lanes products;
    MO_EACH products.parts[i] = x->parts[i] * y->parts[i];
    for (int half = 8 / MO_WIDTH; half; half /= 2)
        for (int i = 0; i < half; i++) products.parts[i] += products.parts[i + half];
    const mo_part sums = products.parts[0];
#if MO_WIDTH == 8
    const __m256d four = _mm512_castpd512_pd256(sums) + _mm512_extractf64x4_pd(sums, 1);
    const __m128d two = _mm256_castpd256_pd128(four) + _mm256_extractf128_pd(four, 1);
    return two[0] + two[1];
#elif MO_WIDTH == 4
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
#else
    return sums;
#endif
}

#endif
