/*
 * What a guest sends to fcvm-egress, and what a server answers. The first byte chooses the size of
 * the pieces, and a byte of 0xff parts the two sides.
 */
#include <netlink/msg.h>

#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_log.h>

#include "fcvm-egress/conversation.h"
#include "fcvm-egress/greeting.h"
#include "fcvm-egress/packets.h"
#include "fcvm-egress/secrets.h"
#include "fuzz.h"

#define VALUE "the-real-value"

typedef int hearer(struct conversation *conversation, struct fcvm_buffer *input,
		   struct fcvm_buffer *out, struct fcvm_error *err);

static void greet(struct fcvm_bytes bytes, size_t piece)
{
	struct greeting greeting = { GREETING_TEXT };
	char normal[FCVM_MAX_HOST_LENGTH + 1];
	struct fcvm_error err;
	int r = 0;

	for (size_t end = 0; end < bytes.length && r == 0 && !greeting.is_complete;) {
		end = MIN(end + piece, bytes.length);
		r = greeting_read(&greeting, (struct fcvm_bytes){ bytes.data, end }, &err);
	}
	if (r == 0 && *greeting.name)
		require(fcvm_normalize_host(greeting.name, strlen(greeting.name), normal) &&
			strcmp(normal, greeting.name) == 0);
	greeting_free(&greeting);
}

static void report(struct fcvm_bytes packet)
{
	struct nl_msg *message = nlmsg_alloc();

	require(nlmsg_append(message, &(struct nfgenmsg){ 0 }, sizeof(struct nfgenmsg), 4) == 0 &&
		nla_put_string(message, NFULA_PREFIX, "refused") == 0 &&
		nla_put(message, NFULA_PAYLOAD, (int)MIN(packet.length, 64), packet.data) == 0);
	packets_log((struct fcvm_bytes){ (uint8_t *)nlmsg_hdr(message),
					 nlmsg_hdr(message)->nlmsg_len });
	nlmsg_free(message);
}

static int feed(struct conversation *conversation, hearer *hear, struct fcvm_bytes bytes,
		size_t piece, struct fcvm_buffer *input, struct fcvm_buffer *out)
{
	struct fcvm_error err;
	int r = 0;

	for (size_t at = 0; at < bytes.length && r == 0; at += piece) {
		fcvm_buffer_append(input, bytes.data + at, MIN(piece, bytes.length - at));
		r = hear(conversation, input, out, &err);
	}
	return r;
}

static bool has_value(struct fcvm_bytes bytes)
{
	return bytes.length > 0 && memmem(bytes.data, bytes.length, VALUE, strlen(VALUE));
}

static void converse(bool is_secure, struct fcvm_bytes up, struct fcvm_bytes down, size_t piece)
{
	struct conversation conversation = { "api.test", 443, is_secure };
	FCVM_AUTO_BUFFER struct fcvm_buffer from_guest = { 0 }, from_server = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer to_guest = { 0 }, to_server = { 0 };
	struct fcvm_error err;

	conversation_begin(&conversation);
	if (feed(&conversation, conversation_hear_guest, up, piece, &from_guest, &to_server) == 0 &&
	    feed(&conversation, conversation_hear_server, down, piece, &from_server, &to_guest) ==
		    0 &&
	    conversation_hear_guest(&conversation, &from_guest, &to_server, &err) == 0)
		conversation_hear_servers_end(&conversation, &to_guest);
	/* Frames' headers are no payload, and are left as they are. */
	require(conversation.is_websocket || !has_value(fcvm_bytes_of(&to_guest)));
	require(is_secure || has_value(up) || !has_value(fcvm_bytes_of(&to_server)) ||
		memmem(up.data, up.length, "real", 4));
	conversation_free(&conversation);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char secrets[] = "KEY@api.test\n" VALUE "\n";
	struct fcvm_error err;

	if (!secrets_have_host("api.test", 0))
		require(secrets_load(secrets, &err) == 0);
	if (size == 0)
		return 0;
	const uint8_t *middle = memchr(data + 1, 0xff, size - 1) ?: data + size;
	const struct fcvm_bytes all = { data + 1, size - 1 };
	const struct fcvm_bytes up = { all.data, (size_t)(middle - all.data) };
	const struct fcvm_bytes down = { middle + (up.length < all.length),
					 all.length - MIN(all.length, up.length + 1) };
	size_t piece = data[0] ?: size;

	greet(all, piece);
	report(all);
	converse(true, up, down, piece);
	converse(false, up, down, piece);
	return 0;
}
