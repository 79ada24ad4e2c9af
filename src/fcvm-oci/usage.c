#include "usage.h"

#include "container.h"

int oci_measure(const char *root, const char *id, struct fcvm_usage *ret, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };

	int r = container_open(root, id, &container, err)
			?: container_ask(&container, FCVM_POD_MEASURE, NULL, &answer, err);
	if (r == 0)
		*ret = fcvm_usage_decode(fcvm_bytes_of(&answer));
	return r;
}
