#include "peer.h"

#include <openssl/err.h>
#include <pthread.h>
#include <sys/socket.h>

#include "authority.h"
#include "core/io.h"

#define READ_SIZE (128 * FCVM_KIB)
#define HTTP_1_1 "\x08http/1.1"

static SSL_CTX *for_guests, *for_servers;

static int choose_http(SSL *tls, const uint8_t **ret, uint8_t *ret_size, const uint8_t *offered,
		       unsigned size, void *unused)
{
	(void)tls, (void)unused;
	return size > 0 && SSL_select_next_proto((uint8_t **)ret, ret_size,
						 (const uint8_t *)HTTP_1_1, sizeof(HTTP_1_1) - 1,
						 offered, size) == OPENSSL_NPN_NEGOTIATED
		       ? SSL_TLSEXT_ERR_OK
		       : SSL_TLSEXT_ERR_NOACK;
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);

	if (!context)
		return NULL;
	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE |
					  SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
					  SSL_MODE_NO_AUTO_CHAIN);
	return context;
}

/* Reading the host's authorities takes long, and many VMs never send a secret. */
static void make_contexts(void)
{
	for_guests = new_context(TLS_server_method());
	if (for_guests)
		SSL_CTX_set_alpn_select_cb(for_guests, choose_http, NULL);
	for_servers = new_context(TLS_client_method());
	if (for_servers) {
		SSL_CTX_set_verify(for_servers, SSL_VERIFY_PEER, NULL);
		SSL_CTX_set_default_verify_paths(for_servers);
	}
}

static bool begin_tls(struct peer *peer, SSL_CTX *const *context)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_contexts);
	peer->tls = SSL_new(*context);
	return peer->tls && SSL_set_fd(peer->tls, peer->fd);
}

/* Turns the result of a call of OpenSSL into that of a system call. */
static int outcome_of(struct peer *peer, int result)
{
	int state = SSL_get_error(peer->tls, result);

	if (state == SSL_ERROR_NONE || state == SSL_ERROR_ZERO_RETURN)
		return MAX(result, 0);
	if (state == SSL_ERROR_WANT_READ || state == SSL_ERROR_WANT_WRITE) {
		peer->awaited |= state == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
		return -EAGAIN;
	}
	peer->was_cut = ERR_GET_REASON(ERR_peek_error()) == SSL_R_UNEXPECTED_EOF_WHILE_READING;
	return peer->was_cut ? 0 : -ECONNRESET;
}

static int await(struct peer *peer, int64_t deadline_ms)
{
	int r = fcvm_wait_fd(peer->fd, peer->awaited, deadline_ms);

	peer->awaited = 0;
	return MIN(r, 0);
}

static int shake_hands(struct peer *peer, const char *title, int64_t deadline_ms,
		       struct fcvm_error *err)
{
	int r;

	do {
		ERR_clear_error();
		r = outcome_of(peer, SSL_do_handshake(peer->tls));
		/* What had been read already is used up. */
		if (r == -EAGAIN && SSL_want_read(peer->tls) && SSL_get_rfd(peer->tls) != peer->fd)
			SSL_set_rfd(peer->tls, peer->fd);
	} while (r == -EAGAIN && (r = await(peer, deadline_ms)) == 0);
	if (r > 0)
		return 0;
	if (SSL_get_verify_result(peer->tls) != X509_V_OK)
		return fcvm_fail(err, -EKEYREJECTED, "%s certificate is not trusted: %s", title,
				 X509_verify_cert_error_string(SSL_get_verify_result(peer->tls)));
	return fcvm_fail(err, -EPROTO, "%s TLS failed: %s", title,
			 r == -ETIMEDOUT ? "it took too long"
					 : ERR_reason_error_string(ERR_peek_error()) ?: "it hung up");
}

int peer_accept_tls(struct peer *guest, const char *name, struct fcvm_bytes greeting,
		    int64_t deadline_ms, struct fcvm_error *err)
{
	if (!begin_tls(guest, &for_guests) || !authority_vouch(guest->tls, name))
		return fcvm_fail(err, -EIO, "no certificate could be made");
	SSL_set0_rbio(guest->tls, BIO_new(BIO_s_mem()));
	if (BIO_write(SSL_get_rbio(guest->tls), greeting.data, (int)greeting.length) <= 0)
		return fcvm_fail_memory(err);
	SSL_set_accept_state(guest->tls);
	return shake_hands(guest, "the guest's", deadline_ms, err);
}

int peer_connect_tls(struct peer *server, const char *name, int64_t deadline_ms,
		     struct fcvm_error *err)
{
	if (!begin_tls(server, &for_servers) || !SSL_set_tlsext_host_name(server->tls, name) ||
	    !X509_VERIFY_PARAM_set1_host(SSL_get0_param(server->tls), name, 0) ||
	    SSL_set_alpn_protos(server->tls, (const uint8_t *)HTTP_1_1, sizeof(HTTP_1_1) - 1) != 0)
		return fcvm_fail_memory(err);
	SSL_set_connect_state(server->tls);
	return shake_hands(server, "the server's", deadline_ms, err);
}

static ssize_t outcome_of_plain(struct peer *peer, ssize_t result, short awaited)
{
	if (result == -EAGAIN)
		peer->awaited = (short)(peer->awaited | awaited);
	return result;
}

ssize_t peer_read(struct peer *peer, struct fcvm_buffer *input)
{
	if (!peer->tls)
		return outcome_of_plain(peer, fcvm_buffer_read(input, peer->fd, READ_SIZE), POLLIN);
	uint8_t *room = fcvm_buffer_reserve(input, SSL3_RT_MAX_PLAIN_LENGTH);

	ERR_clear_error();
	int r = room ? outcome_of(peer, SSL_read(peer->tls, room, SSL3_RT_MAX_PLAIN_LENGTH))
		     : -ENOMEM;

	input->length += (size_t)MAX(r, 0);
	return r;
}

ssize_t peer_write(struct peer *peer, struct fcvm_buffer *output)
{
	ssize_t r;

	if (peer->tls) {
		ERR_clear_error();
		r = outcome_of(peer, SSL_write(peer->tls, output->data, (int)output->length))
			    ?: -EPIPE;
	} else {
		r = send(peer->fd, output->data, output->length, 0);
		r = outcome_of_plain(peer, r < 0 ? fcvm_errno() : r, POLLOUT);
	}
	fcvm_buffer_consume(output, (size_t)MAX(r, 0));
	return r;
}

int peer_write_all(struct peer *peer, struct fcvm_buffer *output, int64_t deadline_ms)
{
	ssize_t r = 0;

	while (output->length > 0 && r >= 0)
		if ((r = peer_write(peer, output)) == -EAGAIN)
			r = await(peer, deadline_ms);
	return (int)MIN(r, 0);
}

int peer_finish(struct peer *peer, bool is_whole)
{
	ERR_clear_error();
	int r = peer->tls && is_whole ? SSL_shutdown(peer->tls) : 0;

	if (r < 0 && outcome_of(peer, r) == -EAGAIN)
		return -EAGAIN;
	shutdown(peer->fd, SHUT_WR);
	return 0;
}

void peer_reset(int fd)
{
	(void)connect(fd, &(struct sockaddr){ AF_UNSPEC }, sizeof(struct sockaddr));
}

void peer_close(struct peer *peer)
{
	SSL_free(FCVM_TAKE(peer->tls));
	fcvm_close(&peer->fd);
}
