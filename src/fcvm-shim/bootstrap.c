#include "bootstrap.h"

#include <stdio.h>
#include <string.h>

#include "message.h"
#include "text/json.h"

#define DEFAULT_ROOT "/run/containerd/runc"
#define OPTIONS_TYPE "containerd.runc.v1.Options"
#define SCHEME "unix://"

/* A type may have a host in front, as a URL does. */
static bool is_options(const Shim__Any *any)
{
	return any && strcmp(basename(any->type), OPTIONS_TYPE) == 0;
}

static char *root_in(ProtobufCBinaryData packed, const char *namespace)
{
	AUTO_MESSAGE Shim__RuncOptions *options =
		shim__runc_options__unpack(NULL, packed.len, packed.data);
	char *root;

	if (!options ||
	    asprintf(&root, "%s/%s", *options->root ? options->root : DEFAULT_ROOT, namespace) < 0)
		return NULL;
	return root;
}

char *bootstrap_runtime_root(const struct fcvm_buffer *input, const char *namespace)
{
	AUTO_MESSAGE Shim__StartInput *start =
		shim__start_input__unpack(NULL, input->length, input->data);
	AUTO_MESSAGE Shim__Any *alone = shim__any__unpack(NULL, input->length, input->data);

	if (!start)
		return NULL;
	for (size_t i = 0; i < start->n_extensions; i++)
		if (is_options(start->extensions[i]->any))
			return root_in(start->extensions[i]->any->value, namespace);
	return root_in(is_options(alone) ? alone->value : (ProtobufCBinaryData){ 0 }, namespace);
}

static char *path_in(const char *address)
{
	if (strncmp(address, SCHEME "/", strlen(SCHEME "/")) != 0)
		return NULL;
	address += strlen(SCHEME);
	return strndup(address, strcspn(address, "\n"));
}

/* containerd 1 has the bare address, 2.0 has JSON, and 2.3 has protobuf. */
char *bootstrap_socket_path(struct fcvm_buffer *output)
{
	const char *text = fcvm_buffer_text(output) ?: "";
	FCVM_AUTO_JSON cJSON *json = cJSON_Parse(text);
	AUTO_MESSAGE Shim__StartOutput *start =
		shim__start_output__unpack(NULL, output->length, output->data);

	if (json)
		return path_in(fcvm_json_text(json, "address"));
	return path_in(text) ?: path_in(start ? start->address : "");
}
