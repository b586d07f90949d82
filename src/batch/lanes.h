/* Turns lanes into the edges of a graph.
 *
 * A list is a row of sections. Outside the lanes, a section is one chain of tasks. The first lane starts a
 * new section, whose branches run side by side, and the join starts another. Each task is marked with its
 * branch, and with whether it starts a section. Started one by one, the tasks run in the list's order, which
 * is right too. */
#pragma once
#include "batch/tasks.h"

/* The first lanes of a section get a branch each, and the rest are dealt out among those. */
CULI_FUNCTION void culi_enter_lane(struct culi_lanes *lanes, unsigned lane) {
    if (lanes->count == 0)
        lanes->starts_section = 1;
    for (lanes->branch = 0; lanes->branch < lanes->count; lanes->branch++)
        if (lanes->lane_of[lanes->branch] == lane)
            return;
    if (lanes->count < CULI_BRANCHES) {
        lanes->lane_of[lanes->count] = lane;
        lanes->count++;
    } else {
        lanes->branch = lane % CULI_BRANCHES;
    }
}

CULI_FUNCTION void culi_leave_lanes(struct culi_lanes *lanes) {
    if (lanes->count > 0)
        lanes->starts_section = 1;
    lanes->count = 0;
    lanes->branch = 0;
}

/* Marks a task that has just been added to the hold with the place that the step has come to. */
CULI_FUNCTION void culi_place_task(cuda_launch_batch *batch, struct culi_task *task) {
    struct culi_lanes *lanes = &batch->step.lanes;
    task->shape.branch = lanes->branch;
    task->shape.starts_section = lanes->starts_section;
    lanes->starts_section = 0;
    batch->hold.node_count += task->capture ? task->capture->node_count : 1;
}

/* While a graph is being built, these are the nodes that a later one may have to follow. */
struct culi_front {
    cudaGraphNode_t before[CULI_BRANCHES]; /* the ends of the section before this one */
    size_t before_count;
    cudaGraphNode_t last[CULI_BRANCHES]; /* of each branch of this section, or NULL */
    cudaGraphNode_t last_unseen;         /* this section's last capture that has unseen work, or NULL */
};

CULI_FUNCTION void culi_end_section(struct culi_front *front) {
    front->before_count = 0;
    for (size_t branch = 0; branch < CULI_BRANCHES; branch++) {
        if (front->last[branch])
            front->before[front->before_count++] = front->last[branch];
        front->last[branch] = NULL;
    }
    front->last_unseen = NULL;
}

/* Whether a task may be a library's work. Such tasks stay in order even in different lanes, because a library
 * assumes that its calls on one stream never overlap, and lets them share a workspace. */
CULI_FUNCTION int culi_keeps_order_across_lanes(const struct culi_task *task) {
    return task->capture && task->capture->has_unseen_work;
}

/* Fills `after` with the nodes that a task's node must follow, and returns their number. */
CULI_FUNCTION size_t culi_predecessors(struct culi_front *front, const struct culi_task *task,
                                       cudaGraphNode_t after[CULI_BRANCHES + 1]) {
    size_t count = 0;
    if (task->shape.starts_section)
        culi_end_section(front);
    cudaGraphNode_t last = front->last[task->shape.branch];
    if (last) {
        after[count++] = last;
    } else {
        for (; count < front->before_count; count++)
            after[count] = front->before[count];
    }
    if (culi_keeps_order_across_lanes(task) && front->last_unseen && front->last_unseen != last)
        after[count++] = front->last_unseen;
    return count;
}

CULI_FUNCTION void culi_advance_front(struct culi_front *front, const struct culi_task *task,
                                      cudaGraphNode_t node) {
    front->last[task->shape.branch] = node;
    if (culi_keeps_order_across_lanes(task))
        front->last_unseen = node;
}
