/* The proxy variables that a workload gets. The first two functions append them to `assignments`.
 */
#pragma once

#include "network.h"

/* The caller's, as the guest must spell them. Their ports are opened. */
void proxies_choose(const struct fcvm_spec *spec, struct network *network, bool has_command,
		    struct fcvm_list *assignments);

/* Those of its source, but for what `spec` sets. The network has inherited their ports. */
void proxies_inherit(const struct fcvm_spec *spec, const cJSON *definition,
		     struct fcvm_list *assignments);

/* Through a proxy, a request would pass fcvm-egress by, and leave with its placeholder. */
void proxies_exempt_secrets(const struct network *network, struct fcvm_list *env);
