/* One volume's stream: the relay between its /dev/fuse and its channel of the link. */
#pragma once

#include "core/channel.h"
#include "core/relay.h"
#include "mount.h"

struct volume {
	struct fcvm_relay relay;
	struct fcvm_channel channel;
	struct fcvm_mount_tasks changes;
	int replayers_end;   /* until that helper is started */
	const bool *is_held; /* if that is true, requests stay with the kernel */
	bool has_failed;
};

/* It must not move afterwards. In a clone, its channel is opened again. */
void volume_init(struct volume *volume, struct fcvm_mount_tasks *tasks, const bool *is_held);
void volume_open_channel(struct volume *volume, struct fcvm_link *link, uint32_t id);

/* For one that is cut off. */
void volume_finish(struct volume *volume);

/* Makes the file system of `mount`, which the volume then serves. */
int volume_make(struct volume *volume, struct mount *mount, bool allows_devices,
		struct fcvm_error *err);

static inline bool volume_is_live(const struct volume *volume)
{
	return volume->relay.device >= 0 && !volume->has_failed;
}

bool volume_has_lost_server(const struct volume *volume);

/* In a clone: true once it has dropped what its new server has told it to. */
bool volume_has_resumed(const struct volume *volume);

/* For one that is live. */
void volume_watch(struct volume *volume, struct fcvm_loop *loop);

/* Sends all that the kernel has. True once the server has dealt with that, or never will. */
bool volume_drain(struct volume *volume);

/* From here on the kernel fails its requests, those that are waiting too. */
void volume_cut_off(struct volume *volume);
