/* The three kinds of reduction, and what a body sees of each.
 *
 * The generated kernel has one of these objects for each reduction. It gives the body culi_view() of it, and
 * gives reduce.cuh the object itself. A wrong subscript only sets a flag, since a branch in the body would
 * keep its loads from overlapping. The kernel looks at the flag as it ends. */
#pragma once
#include "inline/elements.cuh"
#include "inline/operations.cuh"

/* A reduction's scope says what it has a result for: the whole loop, each value of an index, or each bin. */
enum class culi_scope { whole, each, array };

/* Every reduction has blocks of this many threads. */
constexpr unsigned culi_block_size = 256;

__device__ inline unsigned culi_thread() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

/* ---- CUDA_REDUCE and CUDA_REDUCE_AT: one number for the whole loop ---- */

template <class Operation> struct culi_whole : Operation {
    static constexpr culi_scope scope = culi_scope::whole;
};

template <class Operation> __device__ auto &culi_view(culi_whole<Operation> &reduction) {
    return reduction.own;
}
template <class Operation> __device__ auto &culi_view_place(culi_whole<Operation> &reduction) {
    return reduction.own_place;
}

/* A body sees this in place of a reduced pointer. It cannot be indexed, or passed on as a pointer. */
template <class Number> struct culi_reduced_pointer {
    Number &number;
    __device__ Number &operator*() const { return number; }
};

/* ---- CUDA_REDUCE_EACH: one number for each value of an index ---- */

template <class Number, class Operation> struct culi_each : Operation {
    static constexpr culi_scope scope = culi_scope::each;
    Number *results;
    int64_t index = 0;
    bool is_misused = false;

    /* Starts on the elements that have this value of the index. */
    __device__ void begin(int64_t value) {
        index = value;
        static_cast<Operation &>(*this) = {results[index], &results[index]};
    }
};

template <class Number> struct culi_reduced_each {
    Number &number;
    int64_t index;
    bool &is_misused;
    __device__ Number &operator[](int64_t subscript) const {
        is_misused |= subscript != index;
        return number;
    }
};

template <class Number, class Operation>
__device__ culi_reduced_each<Number> culi_view(culi_each<Number, Operation> &reduction) {
    return {reduction.own, reduction.index, reduction.is_misused};
}

/* ---- CUDA_REDUCE_ARRAY: sums in any of many bins ---- */

/* The host has the same struct, and grid.h fills it in. */
struct culi_bins {
    int64_t count;
    unsigned offset; /* of the block's own bins, in bytes of shared memory */
    unsigned copies; /* of each bin there, a power of two; or 0 if the bins do not fit */
};

extern __shared__ uint64_t culi_shared_bins[];

template <class Number> __device__ void culi_add_atomically(Number *to, Number more) {
    if constexpr (!culi_is_integer<Number>)
        atomicAdd(to, more);
    else if constexpr (sizeof(Number) == 8)
        atomicAdd((unsigned long long *)to, (unsigned long long)more);
    else
        atomicAdd((unsigned *)to, unsigned(more));
}

/* A block adds into bins of its own in shared memory, and at its end adds those to the user's. Each bin has
 * several copies side by side, so that a warp's threads use different banks. Bins that do not fit are added
 * to where they are. */
template <class Number> struct culi_array {
    static constexpr culi_scope scope = culi_scope::array;
    Number *results;
    culi_bins bins;
    bool is_misused = false;
    struct Addition {
        unsigned bin;
        Number more;
    };
    culi_held<Addition> held = {}; /* each element's first addition in shared memory */

    __device__ bool is_shared() const { return culi_bins_are_shared || bins.copies; }
    __device__ Number *own_bins() const { return (Number *)((char *)culi_shared_bins + bins.offset); }

    __device__ void begin() {
        for (unsigned i = culi_thread(); i < unsigned(bins.count) * bins.copies; i += culi_block_size)
            own_bins()[i] = 0;
        __syncthreads();
    }

    __device__ void add_to_own(Addition addition) {
        Number *const first = own_bins() + (culi_thread() & (bins.copies - 1));
        culi_add_atomically(first + addition.bin * bins.copies, addition.more);
    }

    /* In shared memory, a wrong subscript goes to a spare bin after the last. */
    __device__ void add(uint64_t subscript, Number more) {
        if (is_shared()) {
            const unsigned bin = umin(subscript > ~0u ? ~0u : unsigned(subscript), unsigned(bins.count));
            is_misused |= bin == unsigned(bins.count);
            if (held.is_taken())
                add_to_own({bin, more});
            else
                held.hold({bin, more});
        } else if (subscript < uint64_t(bins.count)) {
            culi_add_atomically(&results[subscript], more);
        } else {
            is_misused = true;
        }
    }

    __device__ void end_element() { held.end_element(); }
    __device__ void end_turn() {
        held.end_turn([&](Addition addition) { add_to_own(addition); });
    }

    /* Adds the block's bins to the user's. Each thread starts at another copy, so that a warp's threads use
     * different banks. */
    __device__ void write() {
        __syncthreads();
        for (unsigned bin = culi_thread(); is_shared() && bin < unsigned(bins.count);
             bin += culi_block_size) {
            Number sum = 0;
            for (unsigned copy = 0; copy < bins.copies; copy++)
                sum += own_bins()[bin * bins.copies + ((bin + copy) & (bins.copies - 1))];
            if (sum != 0)
                culi_add_atomically(&results[bin], sum);
        }
    }
};

/* A bin can be added to, and has no value. Each operator returns the bin, so that the error about a use of
 * its result names this type. */
template <class Number> struct culi_reduced_bin {
    culi_array<Number> &array;
    uint64_t subscript;

    /* C would round each sum to an integer, which gives a result that depends on the order. */
    template <class Operand> __device__ static Number convert(Operand operand) {
        static_assert(!culi_is_integer<Number> || culi_is_integer<decltype(+operand)>,
                      "an integer bin takes only integers");
        return Number(operand);
    }

    template <class Operand> __device__ culi_reduced_bin operator+=(Operand more) const {
        array.add(subscript, convert(more));
        return *this;
    }
    template <class Operand> __device__ culi_reduced_bin operator-=(Operand less) const {
        return *this += -convert(less);
    }
    __device__ culi_reduced_bin operator++() const { return *this += 1; }
    __device__ culi_reduced_bin operator--() const { return *this -= 1; }
    __device__ culi_reduced_bin operator++(int) const { return *this += 1; }
    __device__ culi_reduced_bin operator--(int) const { return *this -= 1; }
};

template <class Number> struct culi_reduced_array {
    culi_array<Number> &array;
    template <class Integer> __device__ culi_reduced_bin<Number> operator[](Integer subscript) const {
        static_assert(culi_is_integer<decltype(+subscript)>, "a subscript must be an integer");
        return {array, uint64_t(subscript)};
    }
};

template <class Number> __device__ culi_reduced_array<Number> culi_view(culi_array<Number> &reduction) {
    return {reduction};
}

/* ---- Wrong subscripts ---- */

/* The first thread that has seen a wrong subscript stops the kernel as a failed assert does, and the device
 * prints the words. */
template <class Reduction>
__device__ void culi_check_subscripts(const Reduction &reduction, const char *words, const char *file,
                                      unsigned line) {
    static unsigned is_reported;
    if (reduction.is_misused && atomicExch(&is_reported, 1u) == 0)
        __assertfail(words, file, line, "CUDA_FOR_ALL", 1);
}
