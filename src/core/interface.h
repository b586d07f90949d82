/* What the companions use of the core.
 *
 * They use base/ as the core's own folders do. Of those folders they use only the names below, and the test
 * parts.interface holds them to that. What only they need is in common/. This part also brings in launching/.
 *
 * To check their macros' arguments:
 *
 *     CULI_ASSERT, CULI_CHECK, CULI_CONFIG, CULI_CONFIGURED, CULI_GETTER, CULI_KERNEL, CULI_STREAM,
 *     culi_address_of, culi_counts, culi_result, culi_typed
 *
 * To launch:
 *
 *     culi_dim3, culi_execute, culi_is_set, culi_is_within, culi_launch, culi_make_command, culi_own_stream,
 *     culi_plan, culi_refuse, culi_resolve, culi_volume
 *
 * To compare signatures:
 *
 *     culi_clashes, culi_element_end, culi_say_clash, culi_say_label
 *
 * To leave a signature in an image, and find it:
 *
 *     CULI_LEAVE_SIGNATURE, culi_signature_of_
 *
 * To report a failure:
 *
 *     culi_clip, culi_heading, culi_is_fault, culi_is_name, culi_message, culi_report, culi_say, culi_vsay
 *
 * To debug and to profile:
 *
 *     culi_modes, culi_reaches, culi_start_timer, culi_stop_timer, culi_timer
 */
#pragma once
#include "core/declaring/pack_c.h"
#include "core/declaring/pack_cu.h"
#include "core/launching/unknown_address.h"
#include "core/reporting/require.h"
