/*
 * A saved state is frames, of these types and in this order. The channel is a node's or handle's
 * id.
 */
#pragma once

#define STATE_FORMAT 2

enum state_frame {
	STATE_SESSION = 1,
	STATE_STAMP = 9,
	STATE_NODE = 2,	    /* after its parent */
	STATE_ORPHAN = 3,   /* the node is open and has no name, so its contents follow */
	STATE_CONTENTS = 4, /* of the last orphan */
	STATE_HANDLE = 5,
	STATE_LISTED = 7, /* an entry of the directory that a handle is reading */
	STATE_LOCK = 8,	  /* taken through a handle */
	STATE_END = 6,
};

enum state_field {
	STATE_VERSION = 1,
	STATE_GREETING = 2,
	STATE_IS_DELEGATED = 3,
	STATE_DROPS_PRIVILEGES = 4,
	STATE_PARENT = 5,
	STATE_NAME = 6,
	STATE_GENERATION = 7,
	STATE_LOOKUPS = 8,
	STATE_MODE = 9,
	STATE_SIZE = 10,
	STATE_OFFSET = 11,
	STATE_BYTES = 12,
	STATE_NODE_ID = 13,
	STATE_FLAGS = 14,
	STATE_UID = 15,
	STATE_GID = 16,
	STATE_IS_ANCHOR = 17,
	STATE_CLIENT_FLAGS = 18,
	STATE_NUMBER = 19,
	STATE_BIRTH_NS = 20,
	STATE_SUM = 21,
	STATE_CHANGED_NS = 22,
	STATE_IS_EXCLUSIVE = 23,
	STATE_LOCKER = 24,
	STATE_PID = 25,
	STATE_FILE_SIZE = 26,
	STATE_MODIFIED_NS = 27,
};
