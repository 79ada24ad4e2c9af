#include "http_reader.h"

#include <ctype.h>
#include <string.h>

#if HAVE_LLHTTP
typedef llhttp_t parser_type;
typedef llhttp_settings_t settings_type;
#define METHOD_NAME(parser) llhttp_method_name((parser)->method)
#define PAUSE(parser) HPE_PAUSED
#define HAS_LENGTH F_CONTENT_LENGTH
#else
typedef http_parser parser_type;
typedef http_parser_settings settings_type;
#define METHOD_NAME(parser) http_method_str((parser)->method)
#define PAUSE(parser) (http_parser_pause(parser, 1), 0)
#define HAS_LENGTH F_CONTENTLENGTH
#endif

bool http_is_token_character(unsigned char c)
{
	return isascii(c) && (isalnum(c) || (c && strchr("!#$%&'*+-.^_`|~", c)));
}

const char *http_header(const struct http_message *message, const char *name)
{
	for (size_t i = 0; i < message->names.count; i++)
		if (strcasecmp(message->names.items[i], name) == 0)
			return message->values.items[i];
	return NULL;
}

size_t http_count_headers(const struct http_message *message, const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < message->names.count; i++)
		count += strcasecmp(message->names.items[i], name) == 0;
	return count;
}

static int fail(struct http_reader *reader, const char *why)
{
	reader->failure = fcvm_fail(reader->err, -EBADMSG, "the %s %s",
				    reader->reads_replies ? "reply" : "request", why);
	return -1;
}

/* What is passed on must read the same to any parser, so this is stricter than the library. */
static int collect(struct http_reader *reader, struct fcvm_buffer *text, const char *bytes,
		   size_t size)
{
	for (size_t i = 0; i < size; i++) {
		unsigned char c = (unsigned char)bytes[i];
		bool is_blank_allowed = text == &reader->value || reader->reads_replies;

		if (text == &reader->name ? !http_is_token_character(c)
					  : iscntrl(c) && !(c == '\t' && is_blank_allowed))
			return fail(reader, "has a character that HTTP forbids");
	}
	reader->head_size += size;
	if (reader->head_size > HTTP_MAX_HEAD_SIZE)
		return fail(reader, "has more than 64 KiB of headers");
	fcvm_buffer_append(text, bytes, size);
	return text->failed ? fail(reader, "found no memory") : 0;
}

static int end_field(struct http_reader *reader)
{
	struct http_message *message = &reader->message;
	struct fcvm_buffer *value = &reader->value;

	if (reader->name.length == 0)
		return 0;
	while (value->length > 0 && isblank(value->data[value->length - 1]))
		value->length--;
	fcvm_list_add(&message->names, fcvm_buffer_text(&reader->name) ?: "");
	fcvm_list_add(&message->values, fcvm_buffer_text(value) ?: "");
	reader->name.length = value->length = 0;
	reader->is_in_value = false;
	return message->names.failed || message->values.failed || reader->name.failed ||
			       value->failed
		       ? fail(reader, "found no memory")
		       : 0;
}

static void forget_fields(struct http_message *message)
{
	fcvm_list_free(&message->names);
	fcvm_list_free(&message->values);
}

static int on_text(parser_type *parser, const char *bytes, size_t size)
{
	struct http_reader *reader = parser->data;

	return collect(reader, &reader->message.text, bytes, size);
}

static int on_name(parser_type *parser, const char *bytes, size_t size)
{
	struct http_reader *reader = parser->data;

	return reader->is_in_value && end_field(reader) < 0
		       ? -1
		       : collect(reader, &reader->name, bytes, size);
}

static int on_value(parser_type *parser, const char *bytes, size_t size)
{
	struct http_reader *reader = parser->data;

	reader->is_in_value = true;
	return collect(reader, &reader->value, bytes, size);
}

/* A length that two parsers could take differently would hide one message in another. */
static bool has_clear_length(const struct http_message *message)
{
	size_t lengths = http_count_headers(message, "Content-Length");
	const char *length = http_header(message, "Content-Length");

	if (message->is_chunked)
		return lengths == 0 && message->minor_version > 0 &&
		       http_count_headers(message, "Transfer-Encoding") == 1 &&
		       strcasecmp(http_header(message, "Transfer-Encoding"), "chunked") == 0;
	return !length || (lengths == 1 && *length && !length[strspn(length, "0123456789")]);
}

static int on_head(parser_type *parser)
{
	struct http_reader *reader = parser->data;
	struct http_message *message = &reader->message;

	if (end_field(reader) < 0)
		return -1;
	message->method = reader->reads_replies ? NULL : METHOD_NAME(parser);
	message->status = parser->status_code;
	message->minor_version = parser->http_minor;
	message->is_chunked = http_header(message, "Transfer-Encoding");
	if (!fcvm_buffer_text(&message->text))
		return fail(reader, "found no memory");
	if (parser->http_major != 1)
		return fail(reader, "is not of HTTP/1");
	if (!has_clear_length(message) || message->is_chunked != !!(parser->flags & F_CHUNKED) ||
	    !http_header(message, "Content-Length") != !(parser->flags & HAS_LENGTH))
		return fail(reader, "has no clear length");
	int r = reader->handlers->head(reader->owner, message, reader->err);

	forget_fields(message);
	reader->failure = MIN(r, 0);
	return MAX(r, -1);
}

static int on_body(parser_type *parser, const char *bytes, size_t size)
{
	struct http_reader *reader = parser->data;

	reader->handlers->body(reader->owner, &reader->message,
			       (struct fcvm_bytes){ (const uint8_t *)bytes, size });
	return 0;
}

static int on_end(parser_type *parser)
{
	struct http_reader *reader = parser->data;

	if (end_field(reader) < 0)
		return -1;
	reader->handlers->end(reader->owner, &reader->message);
	reader->is_in_message = false;
	return PAUSE(parser);
}

static const settings_type settings = {
	.on_url = on_text,
	.on_status = on_text,
	.on_header_field = on_name,
	.on_header_value = on_value,
	.on_headers_complete = on_head,
	.on_body = on_body,
	.on_message_complete = on_end,
};

/* parse() takes no bytes at the stream's end. It returns the library's complaint, or NULL. */
#if HAVE_LLHTTP
static void reset_parser(struct http_reader *reader)
{
	llhttp_init(&reader->parser, reader->reads_replies ? HTTP_RESPONSE : HTTP_REQUEST,
		    &settings);
}

static const char *parse(parser_type *parser, const char *bytes, size_t *size)
{
	llhttp_errno_t code = bytes ? llhttp_execute(parser, bytes, *size) : llhttp_finish(parser);

	if (code == HPE_PAUSED && bytes)
		*size = (size_t)(llhttp_get_error_pos(parser) - bytes);
	return code == HPE_OK || code == HPE_PAUSED ? NULL : llhttp_get_error_reason(parser);
}
#else
static void reset_parser(struct http_reader *reader)
{
	http_parser_init(&reader->parser, reader->reads_replies ? HTTP_RESPONSE : HTTP_REQUEST);
}

static const char *parse(parser_type *parser, const char *bytes, size_t *size)
{
	*size = http_parser_execute(parser, &settings, bytes, *size);
	enum http_errno code = HTTP_PARSER_ERRNO(parser);

	return code == HPE_OK || code == HPE_PAUSED ? NULL : http_errno_description(code);
}
#endif

static void begin_message(struct http_reader *reader)
{
	reset_parser(reader);
	reader->parser.data = reader;
	forget_fields(&reader->message);
	reader->message.text.length = reader->head_size = 0;
	reader->is_in_message = true;
}

int http_read(struct http_reader *reader, struct fcvm_buffer *input, struct fcvm_error *err)
{
	/* Some clients send an empty line after a body. */
	while (!reader->is_in_message && input->length > 0 && isspace(*input->data))
		fcvm_buffer_consume(input, 1);
	size_t size = input->length;

	if (size == 0)
		return 0;
	if (!reader->is_in_message)
		begin_message(reader);
	reader->err = err;
	const char *complaint = parse(&reader->parser, (const char *)input->data, &size);

	fcvm_buffer_consume(input, size);
	if (reader->failure < 0 || !complaint)
		return reader->failure;
	return fcvm_fail(err, -EBADMSG, "the %s is not HTTP/1: %s",
			 reader->reads_replies ? "reply" : "request", complaint);
}

void http_read_end(struct http_reader *reader)
{
	struct fcvm_error ignored;

	reader->err = &ignored;
	if (reader->is_in_message)
		parse(&reader->parser, NULL, &(size_t){ 0 });
	reader->err = NULL;
}

void http_reader_free(struct http_reader *reader)
{
	forget_fields(&reader->message);
	fcvm_buffer_free(&reader->message.text);
	fcvm_buffer_free(&reader->name);
	fcvm_buffer_free(&reader->value);
}
