#include "ttrpc.h"

#include <endian.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "core/error.h"
#include "core/io.h"
#include "message.h"

#define PIECE_SIZE (64 * FCVM_KIB)

enum {
	REQUEST = 1,
	RESPONSE = 2
};

struct __attribute__((packed)) header {
	uint32_t length, stream; /* big-endian */
	uint8_t type, flags;
};

static struct header header_of(const struct ttrpc_frame *frame)
{
	struct header header;

	memcpy(&header, frame->bytes.data, sizeof(header));
	return header;
}

static int read_exactly(int fd, size_t size, struct fcvm_buffer *out)
{
	while (size > 0) {
		ssize_t count = fcvm_buffer_read(out, fd, size);

		if (count <= 0)
			return count < 0 ? (int)count : -EPIPE;
		size -= (size_t)count;
	}
	return 0;
}

int ttrpc_read(int fd, struct ttrpc_frame *frame)
{
	int r = read_exactly(fd, sizeof(struct header), &frame->bytes);
	if (r < 0)
		return r;
	size_t length = be32toh(header_of(frame).length);

	frame->unread = length > TTRPC_MAX_MESSAGE ? length : 0;
	return read_exactly(fd, length - frame->unread, &frame->bytes);
}

int ttrpc_write(int fd, const struct ttrpc_frame *frame, int source)
{
	if (frame->bytes.failed)
		return -ENOMEM;
	int r = fcvm_write_all(fd, frame->bytes.data, frame->bytes.length);

	for (size_t copied = 0; r == 0 && copied < frame->unread; copied += PIECE_SIZE) {
		FCVM_AUTO_BUFFER struct fcvm_buffer piece = { 0 };

		r = read_exactly(source, MIN(frame->unread - copied, PIECE_SIZE), &piece)
			    ?: fcvm_write_all(fd, piece.data, piece.length);
	}
	return r;
}

static struct fcvm_bytes message_of(const struct ttrpc_frame *frame)
{
	return (struct fcvm_bytes){ frame->bytes.data + sizeof(struct header),
				    frame->bytes.length - sizeof(struct header) };
}

struct fcvm_bytes ttrpc_request_of(const struct ttrpc_frame *frame)
{
	return header_of(frame).type == REQUEST ? message_of(frame) : (struct fcvm_bytes){ 0 };
}

static void make_frame(uint8_t type, uint32_t stream, const ProtobufCMessage *message,
		       struct ttrpc_frame *frame)
{
	size_t length = protobuf_c_message_get_packed_size(message);
	struct header header = { htobe32((uint32_t)length), htobe32(stream), type };

	fcvm_buffer_append(&frame->bytes, &header, sizeof(header));
	message_pack(message, &frame->bytes);
}

void ttrpc_answer(const struct ttrpc_frame *request, const struct fcvm_buffer *payload,
		  struct ttrpc_frame *response)
{
	Shim__Status success = SHIM__STATUS__INIT;
	Shim__Response message = SHIM__RESPONSE__INIT;

	message.status = &success;
	message.payload = (ProtobufCBinaryData){ payload->length, payload->data };
	make_frame(RESPONSE, be32toh(header_of(request).stream), &message.base, response);
}

void ttrpc_refuse(const struct ttrpc_frame *request, enum ttrpc_status code, const char *reason,
		  struct ttrpc_frame *response)
{
	Shim__Status status = SHIM__STATUS__INIT;
	Shim__Response message = SHIM__RESPONSE__INIT;

	status.code = (int32_t)code;
	status.message = (char *)reason;
	message.status = &status;
	make_frame(RESPONSE, be32toh(header_of(request).stream), &message.base, response);
}

int ttrpc_call(struct ttrpc_client *client, const char *service, const char *method,
	       const struct fcvm_buffer *payload, struct fcvm_buffer *result)
{
	AUTO_FRAME struct ttrpc_frame sent = { 0 }, received = { 0 };
	Shim__Request request = SHIM__REQUEST__INIT;

	request.service = (char *)service;
	request.method = (char *)method;
	request.payload = (ProtobufCBinaryData){ payload->length, payload->data };
	/* A client's streams have odd numbers that rise. */
	make_frame(REQUEST, 2 * client->call_count++ + 1, &request.base, &sent);
	int r = ttrpc_write(client->fd, &sent, -1) ?: ttrpc_read(client->fd, &received);
	if (r < 0)
		return r;
	struct fcvm_bytes bytes = message_of(&received);
	AUTO_MESSAGE Shim__Response *response =
		shim__response__unpack(NULL, bytes.length, bytes.data);

	if (!response || (response->status && response->status->code != 0))
		return -EREMOTEIO;
	fcvm_buffer_append(result, response->payload.data, response->payload.len);
	return result->failed ? -ENOMEM : 0;
}

/*
 * Any version of any server refuses an empty request at once, and the kernel says who wrote that.
 * SO_PEERCRED would name the process that made the socket, which has ended.
 */
pid_t ttrpc_ping(int fd, int64_t deadline_ms)
{
	const struct header empty = { .stream = htobe32(1), .type = REQUEST };
	struct ucred sender;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(sender))];
	char refusal[256];
	struct msghdr received = {
		.msg_iov = &(struct iovec){ refusal, sizeof(refusal) },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};

	if (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) < 0 ||
	    send(fd, &empty, sizeof(empty), MSG_NOSIGNAL) < 0)
		return fcvm_errno();
	int r = fcvm_wait_fd(fd, POLLIN, deadline_ms);
	if (r < 0)
		return r;
	if (recvmsg(fd, &received, 0) <= 0 || !CMSG_FIRSTHDR(&received))
		return -EPIPE;
	memcpy(&sender, CMSG_DATA(CMSG_FIRSTHDR(&received)), sizeof(sender));
	return sender.pid > 0 ? sender.pid : -ESRCH;
}

void ttrpc_frame_free(struct ttrpc_frame *frame)
{
	fcvm_buffer_free(&frame->bytes);
}
