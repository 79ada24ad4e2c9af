/* What fcvm-net and fcvm-egress tell each other. fcvm-egress(1) describes it. */
#pragma once

#include "text/destination.h"

/* Lines from the keeper. Only the first two are answered, and the last three bring a descriptor. */
#define EGRESS_CERTIFICATE "certificate"
#define EGRESS_SYNC "sync"
#define EGRESS_POLICY "policy "
#define EGRESS_LINGER "linger"
#define EGRESS_LISTENER "listener"
#define EGRESS_PACKETS "packets"
#define EGRESS_LOG "log"

#define EGRESS_LINGER_MS 5000
#define EGRESS_SEED_DIGITS 64

/* The prefixes under which the firewall reports a connection's first packet. */
#define EGRESS_ALLOWED "allowed"
#define EGRESS_REFUSED "refused"

/* From the VM's name server, one in each message. */
struct egress_question {
	struct fcvm_address server;	     /* that the guest has sent its query to */
	char name[FCVM_MAX_HOST_LENGTH + 3]; /* as the guest spells it, or the start of that */
};

enum egress_verdict {
	EGRESS_PASS_ON,
	EGRESS_UNKNOWN_NAME,
	EGRESS_STAND_IN,
};

struct egress_answer {
	enum egress_verdict verdict;
	struct in_addr v4;
	struct in6_addr v6;
};
