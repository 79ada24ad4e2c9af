/* The link and its channels, with both ends in one process and a wire that the test controls. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "core/channel.h"
#include "core/io.h"
#include "core/process.h"
#include "unit.h"

#define STREAM_SIZE (3 * FCVM_MIB)
#define SESSION 77

struct end {
	struct fcvm_link link;
	struct fcvm_channel channel;
	int wire; /* the test's side of the connection */
	unsigned sessions;
};

static struct end host, agent;
static struct fcvm_loop loop;

static void on_opened(void *owner, bool new_session)
{
	((struct end *)owner)->sessions += new_session;
}

static int on_frame(void *owner, const struct fcvm_frame *frame)
{
	return fcvm_is_stream_frame(frame)
		       ? fcvm_channel_receive(&((struct end *)owner)->channel, frame)
		       : 0;
}

static void reconnect(struct end *end)
{
	int fds[2];

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
	fcvm_close(&end->wire);
	end->wire = fds[0];
	fcvm_link_attach(&end->link, fds[1]);
}

static void open_end(struct end *end, uint64_t session, int input, int output)
{
	static const struct fcvm_link_events events = { on_opened, on_frame };

	*end = (struct end){ .wire = -1 };
	fcvm_link_init(&end->link, session, &events, end);
	fcvm_channel_init(&end->channel, &end->link, 1, (int[]){ input, output, -1 });
	reconnect(end);
}

static void take_turn(struct end *end)
{
	if (end->sessions > 0)
		fcvm_channel_watch(&end->channel, &loop);
	fcvm_link_watch(&end->link, &loop);
	ck_assert_int_eq(fcvm_loop_turn(&loop, 0), 0);
}

static void carry(const struct end *from, const struct end *to, size_t at_most)
{
	static uint8_t bytes[64 * FCVM_KIB];
	ssize_t count = recv(from->wire, bytes, MIN(at_most, sizeof(bytes)), MSG_PEEK);

	if (count > 0 && (count = write(to->wire, bytes, (size_t)count)) > 0)
		ck_assert_int_eq(read(from->wire, bytes, (size_t)count), count);
}

static void exchange(size_t to_agent, size_t to_host)
{
	take_turn(&host);
	carry(&host, &agent, to_agent);
	take_turn(&agent);
	carry(&agent, &host, to_host);
}

static void settle(void)
{
	for (int i = 0; i < 200; i++)
		exchange(SIZE_MAX, SIZE_MAX);
}

static int random_file(uint64_t *random)
{
	static uint8_t bytes[STREAM_SIZE];
	int fd = memfd_create("source", 0);

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)next_random(random, 256);
	ck_assert_int_eq(fcvm_pwrite_all(fd, bytes, sizeof(bytes), 0), 0);
	return fd;
}

static void check_same(int a, int b)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer first = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer second = { 0 };

	ck_assert_int_eq(fcvm_read_file(AT_FDCWD, fcvm_fd_path(a).text, SIZE_MAX / 8, &first), 0);
	ck_assert_int_eq(fcvm_read_file(AT_FDCWD, fcvm_fd_path(b).text, SIZE_MAX / 8, &second), 0);
	ck_assert_uint_eq(first.length, second.length);
	ck_assert(memcmp(first.data, second.data, first.length) == 0);
}

START_TEST(cut_connections_lose_and_repeat_nothing)
{
	uint64_t random = (uint64_t)_i;
	int input = random_file(&random), output = random_file(&random);
	int input_copy = memfd_create("sink", 0), output_copy = memfd_create("sink", 0);
	unsigned cuts = 0;

	open_end(&host, SESSION, dup(input), dup(output_copy));
	open_end(&agent, 0, dup(input_copy), dup(output));
	while (host.channel.streams[STDOUT_FILENO].end.fd >= 0 ||
	       agent.channel.streams[STDIN_FILENO].end.fd >= 0) {
		exchange(1U << next_random(&random, 18), 1U << next_random(&random, 18));
		ck_assert_int_eq(host.link.failure | agent.link.failure, 0);
		if (next_random(&random, 25) == 0) {
			reconnect(&host);
			reconnect(&agent);
			cuts++;
		}
	}
	check_same(input, input_copy);
	check_same(output, output_copy);
	ck_assert_uint_ge(cuts, 5);
	ck_assert_uint_eq(agent.sessions, 1);
}

START_TEST(stalled_reader_holds_back_only_a_window)
{
	uint64_t random = 1;
	int output = random_file(&random), pipe_ends[2];

	ck_assert_int_eq(pipe(pipe_ends), 0);
	open_end(&host, SESSION, -1, pipe_ends[1]);
	open_end(&agent, 0, -1, dup(output));
	settle();
	ck_assert_int_ge(lseek(output, 0, SEEK_CUR), FCVM_CHANNEL_WINDOW);
	ck_assert_int_le(lseek(output, 0, SEEK_CUR),
			 FCVM_CHANNEL_WINDOW + fcntl(pipe_ends[0], F_GETPIPE_SZ));

	close(pipe_ends[0]);
	settle();
	ck_assert_int_lt(agent.channel.streams[STDOUT_FILENO].end.fd, 0);
}

START_TEST(held_frames_wait_for_the_next_greeting)
{
	open_end(&host, SESSION, -1, -1);
	open_end(&agent, 0, -1, -1);
	settle();
	fcvm_link_hold(&host.link);
	fcvm_link_send_fields(&host.link, FCVM_FRAME_THAW, 0, NULL);
	settle();
	ck_assert_uint_eq(agent.link.received, 0);

	fcvm_link_regreet(&agent.link);
	fcvm_link_regreet(&host.link);
	settle();
	ck_assert_uint_eq(agent.link.received, FCVM_FRAME_HEADER_SIZE);
}

static const struct fcvm_frame hostile_frames[] = {
	{ FCVM_FRAME_DATA, STDIN_FILENO, 1, { (const uint8_t *)"x", 1 } },
	{ FCVM_FRAME_DATA, 3, 1, { (const uint8_t *)"x", 1 } },
	{ FCVM_FRAME_DATA,
	  STDOUT_FILENO,
	  1,
	  { (const uint8_t[FCVM_CHANNEL_WINDOW + FCVM_CHANNEL_OVERDRAFT + 1]){ 0 },
	    FCVM_CHANNEL_WINDOW + FCVM_CHANNEL_OVERDRAFT + 1 } },
	{ FCVM_FRAME_CREDIT, STDIN_FILENO, 1, { (const uint8_t *)"\1\0\0\0", 4 } },
	{ FCVM_FRAME_CREDIT, STDIN_FILENO, 1, { (const uint8_t *)"\0", 1 } },
	{ FCVM_FRAME_ACK, 0, 0, { (const uint8_t *)"\1\0\10\0\0\0\0\0\0\1\0\0\0\0", 14 } },
};

START_TEST(hostile_frame_fails_the_link)
{
	open_end(&host, SESSION, -1, -1);
	open_end(&agent, 0, -1, -1);
	settle();
	fcvm_link_send(&agent.link, &hostile_frames[_i]);
	settle();
	ck_assert_int_eq(host.link.failure, -EPROTO);
}

START_TEST(noise_fails_the_link)
{
	uint8_t noise[FCVM_LINK_GREETING_SIZE];

	open_end(&host, SESSION, -1, -1);
	open_end(&agent, 0, -1, -1);
	if (_i == 1)
		settle();
	memset(noise, 0xff, sizeof(noise));
	ck_assert_int_eq(fcvm_write_all(host.wire, noise, sizeof(noise)), 0);
	take_turn(&host);
	ck_assert_int_eq(host.link.failure, -EPROTO);
}

/* Snapshots hold agents that expect exactly these bytes, but for the host's own version. */
START_TEST(version_1_is_on_the_wire)
{
	static const char expected[] = "fcvmlink\1\0\0\0\0\0\0\0M\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
				       "\x10\0\0\0\2\0\0\0\x32\0\0\0"
				       "\3\0\2\0\0\0ls"
				       "\7\0\10\0\0\0\1\0\0\0\0\0\0\0"
				       "\10\0\10\0\0\0\0\0\0\0\0\0\0\0"
				       "\11\0\10\0\0\0\0\0\0\0\0\0\0\0";
	FCVM_AUTO_PROCESS struct fcvm_process process = { .flags = FCVM_PROCESS_STDIN };
	struct fcvm_buffer fields = { 0 };
	struct fcvm_error err;
	char sent[sizeof(expected)];

	open_end(&host, SESSION, -1, -1);
	fcvm_list_add(&process.argv, "ls");
	ck_assert_int_eq(fcvm_process_encode(&process, &fields, &err), 0);
	fcvm_link_send_fields(&host.link, FCVM_FRAME_START, 2, &fields);
	ck_assert_int_eq(fcvm_write_all(host.wire, expected, FCVM_LINK_GREETING_SIZE), 0);
	take_turn(&host);
	take_turn(&host);
	ck_assert_int_eq(read(host.wire, sent, sizeof(sent)), sizeof(expected) - 1);
	ck_assert_int_eq(sent[8], FCVM_LINK_VERSION);
	sent[8] = 1;
	ck_assert_mem_eq(sent, expected, sizeof(expected) - 1);
}

START_TEST(process_skips_unknown_fields_and_refuses_cut_ones)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	FCVM_AUTO_PROCESS struct fcvm_process whole = { 0 };
	FCVM_AUTO_PROCESS struct fcvm_process cut = { 0 };

	fcvm_put_text(&fields, 999, "from a later release");
	fcvm_put_text(&fields, FCVM_FIELD_ARGUMENT, "");
	fcvm_put_text(&fields, FCVM_FIELD_USER, "app");
	ck_assert_int_eq(fcvm_process_decode(fcvm_bytes_of(&fields), &whole), 0);
	ck_assert_str_eq(whole.argv.items[0], "");
	ck_assert_str_eq(whole.user, "app");
	fields.length--;
	ck_assert_int_eq(fcvm_process_decode(fcvm_bytes_of(&fields), &cut), -EPROTO);
}

void add_link_tests(TCase *tests)
{
	tcase_add_loop_test(tests, cut_connections_lose_and_repeat_nothing, 0, 10);
	tcase_add_test(tests, stalled_reader_holds_back_only_a_window);
	tcase_add_test(tests, held_frames_wait_for_the_next_greeting);
	tcase_add_loop_test(tests, hostile_frame_fails_the_link, 0, FCVM_COUNT(hostile_frames));
	tcase_add_loop_test(tests, noise_fails_the_link, 0, 2);
	tcase_add_test(tests, version_1_is_on_the_wire);
	tcase_add_test(tests, process_skips_unknown_fields_and_refuses_cut_ones);
}
