/* What fcvm-egress makes of streams, however they are cut, and of addresses. */
#include <stdio.h>
#include <sys/mman.h>

#include "fcvm-egress/conversation.h"
#include "fcvm-egress/greeting.h"
#include "fcvm-egress/scope.h"
#include "fcvm-egress/secrets.h"
#include "store/network_log.h"
#include "unit.h"

#define GET "GET / HTTP/1.1\r\nHost: api.test\r\n"
#define PLAIN "Accept-Encoding: identity\r\n\r\n"
#define UPGRADE "Connection: Upgrade\r\nUpgrade: websocket\r\n"
#define OK "HTTP/1.1 200 OK\r\n"
#define PLACEHOLDER "fcvm-secret-KEY-placeholder"

static struct fcvm_bytes bytes_of(const char *text, size_t length)
{
	return (struct fcvm_bytes){ (const uint8_t *)text, length };
}

/* Two letters make texts that overlap themselves and each other. */
START_TEST(masks_match_a_model)
{
	FCVM_AUTO_LIST struct fcvm_list texts = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer out = { 0 };
	struct mask mask = { &texts };
	char stream[200] = "", expected[sizeof(stream)];
	uint64_t seed = (uint64_t)_i;

	for (size_t i = 0; i + 1 < sizeof(stream); i++)
		stream[i] = "ab"[next_random(&seed, 2)];
	memcpy(expected, stream, sizeof(stream));
	for (int i = 0; i < 3; i++) {
		fcvm_list_add_bytes(&texts, stream + next_random(&seed, 180),
				    5 + next_random(&seed, 9));
		for (char *at = stream; (at = strstr(at, texts.items[i])); at++)
			memset(expected + (at - stream), '*', strlen(texts.items[i]));
	}
	for (size_t at = 0, size; stream[at]; at += size) {
		size = strnlen(stream + at, 1 + next_random(&seed, 20));
		mask_feed(&mask, bytes_of(stream + at, size), &out);
	}
	mask_flush(&mask, &out);
	ck_assert_str_eq(fcvm_buffer_text(&out), expected);
	mask_free(&mask);
}
END_TEST

static const struct {
	const char *request, *passed_on; /* or a part of the refusal */
	const char *reply, *passed_back;
} exchanges[] = {
	{ GET "A: x" PLACEHOLDER PLACEHOLDER "\r\nB:\r\nC: fcvm-secret-FAR-placeholder\r\n\r\n",
	  GET "A: xreal-valuereal-value\r\nB: \r\nC: fcvm-secret-FAR-placeholder\r\n" PLAIN,
	  OK "A: real-value\r\nContent-Length: 14\r\n\r\nreal-value rea",
	  OK "A: **********\r\nContent-Length: 14\r\n\r\n********** rea" },
	{ "POST /" PLACEHOLDER
	  " HTTP/1.1\r\nhost: API.test.:443\r\nContent-Length: 27\r\n\r\n" PLACEHOLDER,
	  "POST /" PLACEHOLDER
	  " HTTP/1.1\r\nhost: API.test.:443\r\nContent-Length: 27\r\n" PLAIN PLACEHOLDER,
	  "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200 OK\r\n\r\nreal-value real",
	  "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200 OK\r\n\r\n********** real" },
	{ "HEAD / HTTP/1.1\r\nHost: api.test\r\nAccept-Encoding: br\r\nUpgrade: h2c\r\n\r\n",
	  "HEAD / HTTP/1.1\r\nHost: api.test\r\n" PLAIN, OK "Transfer-Encoding: chunked\r\n\r\n",
	  OK "Transfer-Encoding: chunked\r\n\r\n" },
	{ GET UPGRADE "Sec-WebSocket-Extensions: permessage-deflate\r\n\r\nearly",
	  GET UPGRADE PLAIN "early",
	  "HTTP/1.1 101 OK\r\n" UPGRADE "\r\n\x01\x04real\x80\x07-value!\x81\x01r",
	  "HTTP/1.1 101 OK\r\n" UPGRADE "\r\n\x01\x04****\x80\x07******!\x81\x01r" },
	/* An upgrade that the server declines opens nothing. */
	{ GET UPGRADE "\r\nGET / HTTP/1.1\r\nHost: other.test\r\n\r\n", "is for other.test",
	  OK "Content-Length: 0\r\n\r\n" },
	{ GET "\r\n", "changed the protocol", "HTTP/1.1 101 OK\r\n" UPGRADE "\r\n" },
	{ "GET / HTTP/1.1\r\nHost: api.test:1@other.test\r\n\r\n", "is for api.test:1@" },
	{ GET "Host : other.test\r\n\r\n", "request" },
	{ GET "Transfer-Encoding: gzip, chunked\r\n\r\n", "request" },
	{ GET "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "request" },
	{ GET "A: b\rHost: other.test\r\n\r\n", "request" },
};

/* Each is run in pieces of one byte, and whole. */
START_TEST(conversations_are_rewritten)
{
	char secrets[] = "KEY@api.test\nreal-value\nFAR@far.test\nfar-value\n";
	__auto_type exchange = &exchanges[_i / 2];
	struct conversation conversation = { "api.test", 443, true };
	FCVM_AUTO_BUFFER struct fcvm_buffer from_guest = { 0 }, from_server = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer to_guest = { 0 }, to_server = { 0 };
	size_t piece = _i % 2 ? 1 : SIZE_MAX;
	struct fcvm_error err;

	int r = secrets_load(secrets, &err);

	conversation_begin(&conversation);
	for (const char *next = exchange->request; *next && r == 0; next += strnlen(next, piece)) {
		fcvm_buffer_append(&from_guest, next, strnlen(next, piece));
		r = conversation_hear_guest(&conversation, &from_guest, &to_server, &err);
	}
	for (const char *next = exchange->reply ?: ""; *next && r == 0;
	     next += strnlen(next, piece)) {
		fcvm_buffer_append(&from_server, next, strnlen(next, piece));
		r = conversation_hear_server(&conversation, &from_server, &to_guest, &err)
			    ?: conversation_hear_guest(&conversation, &from_guest, &to_server,
						       &err);
	}
	if (exchange->passed_back) {
		ck_assert_msg(r == 0, "%s", err.message);
		conversation_hear_servers_end(&conversation, &to_guest);
		ck_assert_str_eq(fcvm_buffer_text(&to_server), exchange->passed_on);
		ck_assert_str_eq(fcvm_buffer_text(&to_guest), exchange->passed_back);
	} else {
		ck_assert_msg(r < 0 && strstr(err.message, exchange->passed_on), "%d: %s", r,
			      r < 0 ? err.message : "");
	}
	conversation_free(&conversation);
}
END_TEST

static const struct {
	const char *bytes;
	enum greeting_kind kind;
} greetings[] = {
	{ GET "\r\n", GREETING_HTTP },	      { "\r\n\r\nGET\t/ HTTP/1.1", GREETING_HTTP },
	{ "GET http://a/\n", GREETING_HTTP }, { "PING", GREETING_TEXT },
	{ "GET key\r\n", GREETING_OTHER },    { "SSH-2.0-OpenSSH\r\n", GREETING_OTHER },
	{ "\x16\x03\x01", GREETING_TLS },     { "\x16\x01", GREETING_OTHER },
	{ "\x01\x02", GREETING_OTHER },
};

START_TEST(greetings_are_told_apart)
{
	struct greeting greeting = { GREETING_TEXT };
	const char *bytes = greetings[_i].bytes;
	struct fcvm_error err;
	int r = 0;

	for (size_t end = 1; end <= strlen(bytes) && r == 0 && !greeting.is_complete; end++)
		r = greeting_read(&greeting, bytes_of(bytes, end), &err);
	ck_assert_int_eq(greeting.kind, greetings[_i].kind);
	ck_assert_str_eq(greeting.name, _i == 0 ? "api.test" : "");
	greeting_free(&greeting);
}
END_TEST

static const struct {
	const char *address;
	enum scope scope;
} scopes[] = {
	{ "203.0.113.254", SCOPE_PUBLIC },
	{ "64:ff9b::cb00:71fe", SCOPE_PUBLIC },
	{ "172.31.255.254", SCOPE_PRIVATE },
	{ "100.127.255.254", SCOPE_PRIVATE },
	{ "2002:c0a8:fffe::1", SCOPE_PRIVATE },
	{ "fdff::1", SCOPE_PRIVATE },
	{ "127.9.9.9", SCOPE_LOOPBACK },
	{ "::ffff:127.0.0.1", SCOPE_LOOPBACK },
	{ "64:ff9b::a9fe:707", SCOPE_GUARDED },
	{ "0.0.0.0", SCOPE_NONE },
	{ "::", SCOPE_NONE },
	{ "fe80::1", SCOPE_NONE },
};

START_TEST(addresses_have_scopes)
{
	struct fcvm_address address = fcvm_network_of(scopes[_i].address);

	ck_assert_int_eq(scope_of(&address), scopes[_i].scope);
}
END_TEST

START_TEST(the_log_keeps_its_last_events)
{
	FCVM_AUTO_CLOSE int fd = memfd_create("log", MFD_CLOEXEC);
	struct fcvm_network_event event = { .text = "refused dns \033[2J" };
	struct fcvm_network_events events;

	while (++event.number <= 10000)
		ck_assert_int_eq(fcvm_network_log_write(fd, &event), 0);
	ck_assert_int_eq(lseek(fd, 0, SEEK_END), 2 * FCVM_MIB);
	ck_assert_int_eq(fcvm_network_log_read(fd, 0, &events), 0);
	ck_assert_uint_eq(events.count, FCVM_NETWORK_LOG_SLOTS);
	for (size_t i = 0; i < events.count; i++)
		ck_assert_uint_eq(events.items[i].number, 10001 - events.count + i);
	ck_assert_str_eq(events.items[0].text, "refused dns ?[2J");
	free(events.items);
}
END_TEST

void add_egress_tests(TCase *tests)
{
	tcase_add_loop_test(tests, masks_match_a_model, 0, 50);
	tcase_add_loop_test(tests, conversations_are_rewritten, 0, 2 * FCVM_COUNT(exchanges));
	tcase_add_loop_test(tests, greetings_are_told_apart, 0, FCVM_COUNT(greetings));
	tcase_add_loop_test(tests, addresses_have_scopes, 0, FCVM_COUNT(scopes));
	tcase_add_test(tests, the_log_keeps_its_last_events);
}
