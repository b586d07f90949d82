/* What sum, min and max mean for one number, in one thread.
 *
 * The body works on `own`, a copy that starts afresh for each element. end_element() then adds that copy to
 * the thread's `total`. reduce.cuh joins the totals of threads and blocks with add(), and at the end one
 * thread calls write(). `earlier` is the variable's value from before the loop, and nothing() is the total of
 * no elements. `Wide` is float for a 16-bit float, and otherwise the number's own type. host_reductions.h has
 * the same rules for the host build. */
#pragma once
#include "inline/helpers.cuh"
#include "inline/settings.cuh"

/* The compiler moves no load across a branch or an atomic, so one in each element would keep a turn's loads
 * from overlapping. A reduction that needs one holds that work back in this queue, which has an entry for
 * each element, and does it as the turn ends. The loops here are unrolled, so the entries are registers. */
template <class Work> struct culi_held {
    static constexpr int size = culi_runs * culi_run_length + 1;
    struct {
        bool is_pending;
        Work work;
    } entries[size] = {};

    /* The first entry is that of the element which is running. */
    __device__ bool is_taken() const { return entries[0].is_pending; }
    __device__ void hold(Work work, bool is_needed = true) { entries[0] = {is_needed, work}; }

    __device__ void end_element() {
#pragma unroll
        for (int k = size - 1; k > 0; k--)
            entries[k] = entries[k - 1];
        entries[0] = {};
    }

    template <class Do> __device__ void end_turn(Do perform) {
#pragma unroll
        for (int k = size - 1; k > 0; k--) {
            if (entries[k].is_pending)
                perform(entries[k].work);
            entries[k] = {};
        }
    }
};

/* This is false for a pair of 16-bit floats, which is no one number and cannot be reduced. */
template <class Number, class Wide> constexpr bool culi_can_widen = requires(Number number) { Wide(number); };

/* A copy starts as minus zero, which is the one number that changes no float that it is added to. */
template <class Number, class Wide> struct culi_sum {
    static_assert(culi_can_widen<Number, Wide>, "this type has no reduction");
    using Total = Wide;
    Number earlier, *result;
    Number own = Number(-0.f);
    Total total = nothing();

    __device__ static Total nothing() { return Wide(-0.f); }
    __device__ void add(Total more) { total = Wide(total + more); }
    __device__ void end_element() {
        add(Wide(own));
        own = Number(-0.f);
    }
    __device__ void end_turn() {}
    __device__ void write() const { *result = Number(Wide(earlier) + total); }
};

template <bool is_max, class Wide> __device__ bool culi_is_beyond(Wide a, Wide b) {
    return is_max ? a > b : a < b;
}

/* NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself. */
template <class Wide> __device__ bool culi_is_nan(Wide value) { return value != value; }

template <class Wide> __device__ bool culi_are_alike(Wide a, Wide b) {
    return (a == b) | (culi_is_nan(a) & culi_is_nan(b));
}

/* Tells whether `more` is the better of two values that the body has chosen. A NaN beats a number, unless the
 * earlier value is itself a NaN, and then a number beats it. */
template <bool is_max, class Wide> __device__ bool culi_replaces(Wide more, Wide total, Wide earlier) {
    const bool by_nan = culi_is_nan(culi_is_nan(earlier) ? total : more);
    return culi_is_beyond<is_max>(more, total) | by_nan;
}

/* This is a min or a max. A copy and a total both start as the earlier value. Whatever the body has chosen
 * beats that value, which may be only a mark for "none yet". The conditions use & and |, for which the
 * compiler makes no branches. */
template <class Number, class Wide, bool is_max> struct culi_extreme {
    static_assert(culi_can_widen<Number, Wide>, "this type has no reduction");
    using Total = Wide;
    Number earlier, *result;
    Number own = earlier;
    Total total = nothing();

    __device__ Total nothing() const { return Wide(earlier); }
    __device__ bool is_earlier(Total some) const { return culi_are_alike(some, Wide(earlier)); }
    __device__ void add(Total more) {
        const bool is_better = is_earlier(total) | culi_replaces<is_max>(more, total, Wide(earlier));
        total = !is_earlier(more) & is_better ? more : total;
    }
    __device__ void end_element() {
        add(Wide(own));
        own = earlier;
    }
    __device__ void end_turn() {}
    __device__ void write() const { *result = Number(total); }
};

/* This is a min or a max with its place. Of equal values, the lowest place wins. A body that has moved only
 * the place has made a choice too. */
template <class Number, class Wide, bool is_max, class Place> struct culi_extreme_at {
    static_assert(culi_can_widen<Number, Wide>, "this type has no reduction");
    struct Total {
        Wide value;
        Place place;
    };
    Number earlier, *result;
    Place earlier_place, *place_result;
    Number own = earlier;
    Place own_place = earlier_place;
    Total total = nothing();
    culi_held<Total> held = {};

    __device__ Total nothing() const { return {Wide(earlier), earlier_place}; }
    __device__ bool is_earlier(Total some) const {
        return culi_are_alike(some.value, Wide(earlier)) & (some.place == earlier_place);
    }

    __device__ bool wins(Total more) const {
        if (is_earlier(more) | is_earlier(total))
            return !is_earlier(more);
        if (culi_are_alike(more.value, total.value))
            return more.place < total.place;
        return culi_replaces<is_max>(more.value, total.value, Wide(earlier));
    }
    __device__ void add(Total more) {
        if (wins(more))
            total = more;
    }

    /* Most copies are unchanged, or plainly lose, and need no closer look. */
    __device__ void end_element() {
        const bool is_unchanged = (Wide(own) == Wide(earlier)) & (own_place == earlier_place);
        const bool loses = !is_earlier(total) & culi_is_beyond<is_max>(total.value, Wide(own));
        held.hold({Wide(own), own_place}, !(is_unchanged | loses));
        held.end_element();
        own = earlier;
        own_place = earlier_place;
    }
    __device__ void end_turn() {
        held.end_turn([&](Total more) { add(more); });
    }
    __device__ void write() const {
        *result = Number(total.value);
        *place_result = total.place;
    }
};
