#include "stream.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>

#include "check.h"
#include "core/clock.h"
#include "core/io.h"

#define READ_SIZE (64 * FCVM_KIB)

static int input_fd, output_fd;
static struct fcvm_buffer ahead;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

void stream_open(int input, int output)
{
	input_fd = input;
	output_fd = output;
}

int stream_input(void)
{
	return input_fd;
}

bool stream_has_read_ahead(void)
{
	return ahead.length > 0;
}

/* Reads `room` at a time, or with 0 no more than is missing. Returns 0 if the stream ends first. */
static int fill(struct fcvm_buffer *buffer, size_t length, size_t room, struct fcvm_error *err)
{
	while (buffer->length < length) {
		ssize_t count = fcvm_buffer_read(buffer, input_fd, room ?: length - buffer->length);

		if (count == -EAGAIN)
			fcvm_wait_fd(input_fd, POLLIN, FCVM_NEVER);
		else if (count == 0 || count == -ECONNRESET)
			return buffer->length == 0
				       ? 0
				       : fcvm_fail(err, -EPROTO,
						   "the client's last request is cut short");
		else if (count < 0)
			return fcvm_fail_code(err, (int)count, "read from the client");
	}
	return 1;
}

int stream_read(struct fcvm_buffer *request, struct fcvm_error *err)
{
	uint32_t length;

	int r = fill(&ahead, sizeof(length), READ_SIZE, err);
	if (r <= 0)
		return r;
	memcpy(&length, ahead.data, sizeof(length));
	if (!check_length(length))
		return fcvm_fail(err, -EPROTO, "the client sent a request of %u bytes", length);
	size_t taken = MIN(length, ahead.length);

	request->length = 0;
	fcvm_buffer_append(request, ahead.data, taken);
	fcvm_buffer_consume(&ahead, taken);
	return fill(request, length, 0, err);
}

static void write_parts(struct iovec *parts, int count)
{
	while (count > 0) {
		ssize_t done = TEMP_FAILURE_RETRY(writev(output_fd, parts, count));

		if (done < 0 &&
		    (errno != EAGAIN || fcvm_wait_fd(output_fd, POLLOUT, FCVM_NEVER) < 0))
			return;
		size_t left = (size_t)MAX(done, 0);

		for (; count > 0 && left >= parts->iov_len; parts++, count--)
			left -= parts->iov_len;
		if (count > 0)
			*parts = (struct iovec){ (char *)parts->iov_base + left,
						 parts->iov_len - left };
	}
}

void stream_write(struct iovec *parts, int count)
{
	pthread_mutex_lock(&writing);
	write_parts(parts, count);
	pthread_mutex_unlock(&writing);
}

void stream_send(uint64_t unique, int32_t error, const void *body, size_t size)
{
	struct fuse_out_header header = { (uint32_t)(sizeof(header) + size), error, unique };

	stream_write((struct iovec[]){ { &header, sizeof(header) }, { (void *)body, size } }, 2);
}
