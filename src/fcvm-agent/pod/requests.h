/* What an engine asks of a pod and of its containers. */
#pragma once

#include "pod/pod.h"

/* Takes an ASK. The answer to a pause comes later, from pod_watch(). */
void pod_answer(struct pod *pod, uint32_t channel, struct fcvm_bytes fields);
