#include "shares.h"

#include <fcntl.h>
#include <string.h>

#include "core/pod.h"
#include "core/protocol.h"

#define REPLIES STDIN_FILENO
#define REQUESTS STDOUT_FILENO

/* One whose server is lost is replaced for the containers that come later. */
static bool is_usable(const struct share *share)
{
	return share->holders > 0 && !share->channel.streams[REPLIES].ended;
}

static struct share *add_share(struct shares *shares, char **key, struct fcvm_bytes order,
			       int *stream)
{
	struct share *share = malloc(sizeof(*share));
	uint32_t number = FCVM_FIRST_SHARE_CHANNEL + ++shares->made_count;

	if (!share)
		return NULL;
	*share = (struct share){ shares->first, FCVM_TAKE(*key) };
	shares->first = share;

	int copy = fcntl(*stream, F_DUPFD_CLOEXEC, 0);

	fcvm_channel_init(&share->channel, shares->link, number,
			  (int[]){ fcvm_take_fd(stream), copy, -1 });
	fcvm_link_send(shares->link, &(struct fcvm_frame){ FCVM_FRAME_MOUNT, 0, number, order });
	return share;
}

struct share *shares_hold(struct shares *shares, struct fcvm_bytes order, int *stream)
{
	struct fcvm_bytes source = fcvm_get_bytes(order, FCVM_FIELD_SOURCE);
	FCVM_AUTO_FREE char *key = strndup((const char *)source.data ?: "", source.length);
	struct share *share = shares->first;

	if (!key)
		return NULL;
	while (share && !(is_usable(share) && strcmp(share->key, key) == 0))
		share = share->next;
	share = share ?: add_share(shares, &key, order, stream);
	if (share)
		share->holders++;
	return share;
}

/* It is served until the guest has dropped it, so that what a killed container wrote arrives. */
void share_release(struct share *share)
{
	if (--share->holders == 0)
		fcvm_link_send_fields(share->channel.link, FCVM_FRAME_UNMOUNT, share->channel.id,
				      NULL);
}

int shares_receive(struct shares *shares, const struct fcvm_frame *frame)
{
	for (struct share *share = shares->first; share; share = share->next)
		if (share->channel.id == frame->channel && fcvm_is_stream_frame(frame))
			return fcvm_channel_receive(&share->channel, frame);
	return 0;
}

static void free_share(struct share **slot)
{
	struct share *share = *slot;

	*slot = share->next;
	fcvm_channel_finish(&share->channel);
	free(share->key);
	free(share);
}

void shares_watch(struct shares *shares, struct fcvm_loop *loop)
{
	for (struct share **slot = &shares->first; *slot;) {
		if ((*slot)->holders == 0 && (*slot)->channel.streams[REQUESTS].ended) {
			free_share(slot);
		} else {
			fcvm_channel_watch(&(*slot)->channel, loop);
			slot = &(*slot)->next;
		}
	}
}

void shares_free(struct shares *shares)
{
	while (shares->first)
		free_share(&shares->first);
}
