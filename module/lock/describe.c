// SPDX-License-Identifier: GPL-2.0-only
/* Describes an object that lock/object.c has recognized. Nothing that it points to is pinned. */
#include <linux/blkdev.h>
#include <linux/magic.h>
#include <net/af_unix.h>
#include <net/inet_sock.h>

#include "lib/compat.h"
#include "lib/peek.h"
#include "lib/task.h"
#include "lock/object.h"

#define CUT_MARK	"..."

enum step {
	STEP_DONE,
	STEP_NO_ROOM,
	STEP_CHANGED,
};

/* A path is built from its end, which is at a fixed place. */
struct path_buffer {
	char *start;
	char *first;			/* leaves room for CUT_MARK */
};

/*
 * Prepends the name of *@dentry, and moves that to its parent. As in an RCU path walk, d_seq shows
 * whether the two belong together. The waiter itself may be renaming, so there is no retry.
 */
static enum step prepend_name(struct path_buffer *path, const struct dentry **dentry)
{
	const struct dentry *at = *dentry;
	u32 sequence = peek_number(at->d_seq.seqcount.sequence), length;
	const char *name;
	bool fits;

	/* Pairs with write_seqcount_end(). */
	smp_rmb();
	*dentry = peek_pointer(at->d_parent);
	name = peek_pointer(at->d_name.name);
	length = peek_number(at->d_name.len);
	fits = length < path->start - path->first;
	if (!fits) {
		name += length - (path->start - path->first);
		length = path->start - path->first;
	}
	path->start -= length;
	if (!*dentry || !peek_bytes(path->start, name, length))
		return STEP_CHANGED;
	/* Pairs with write_seqcount_begin(). */
	smp_rmb();
	if (sequence & 1 || peek_number(at->d_seq.seqcount.sequence) != sequence)
		return STEP_CHANGED;
	return fits ? STEP_DONE : STEP_NO_ROOM;
}

/* Each step takes at least a byte, so the buffer bounds the walk. */
static enum step walk_to_root(struct path_buffer *path, const struct dentry *dentry)
{
	const struct super_block *sb = peek_pointer(dentry->d_sb);
	const struct dentry *root = peek_pointer(sb->s_root);

	if (dentry == root)
		*--path->start = '/';
	while (dentry != root) {
		const struct dentry *child = dentry;
		enum step step = prepend_name(path, &dentry);

		if (step != STEP_DONE)
			return step;
		/* One in no directory, such as a memfd's. A disconnected one has the name "/". */
		if (dentry == child)
			return *path->start == '/' ? STEP_CHANGED : STEP_DONE;
		*--path->start = '/';
	}
	return STEP_DONE;
}

static void describe_path(const struct dentry *dentry, struct lockctl_object *description)
{
	char *buffer = description->path, *end = buffer + sizeof(description->path) - 1;
	struct path_buffer path = { end, buffer + strlen(CUT_MARK) };
	enum step step = walk_to_root(&path, dentry);

	if (step == STEP_CHANGED) {
		path.start = end;
	} else if (step == STEP_NO_ROOM) {
		path.start -= strlen(CUT_MARK);
		memcpy(path.start, CUT_MARK, strlen(CUT_MARK));
	}
	memmove(buffer, path.start, end - path.start);
	memset(buffer + (end - path.start), 0, path.start - buffer);
}

static void describe_super_block(const struct super_block *sb, struct lockctl_object *description)
{
	description->device = new_encode_dev(peek_number(sb->s_dev));
	peek_string(description->name, sb->s_id, sizeof(description->name));
}

static void describe_block_device(const struct block_device *bdev, struct lockctl_object *description)
{
	description->kind = LOCKCTL_OBJECT_BLOCK_DEVICE;
	description->device = new_encode_dev(peek_number(bdev->bd_dev));
	peek_string(description->name, peek_pointer(bdev->bd_device.kobj.name), sizeof(description->name));
}

static void describe_dentry(const struct dentry *dentry, struct lockctl_object *description)
{
	const struct inode *inode = peek_pointer(dentry->d_inode);

	description->number = peek_number(inode->i_ino);
	describe_super_block(peek_pointer(dentry->d_sb), description);
	describe_path(dentry, description);
}

static const struct dentry *first_alias(const struct inode *inode)
{
	const void *node = peek_pointer(inode->i_dentry.first);

	return node ? node - COMPAT_D_ALIAS_OFFSET : NULL;
}

static void describe_inode(const struct inode *inode, struct lockctl_object *description)
{
	const struct super_block *sb = peek_pointer(inode->i_sb);
	const struct dentry *dentry = first_alias(inode);
	unsigned long magic = peek_number(sb->s_magic);

	if (IS_ENABLED(CONFIG_BLOCK) && magic == BDEVFS_MAGIC && S_ISBLK(peek_number(inode->i_mode))) {
		describe_block_device(I_BDEV((struct inode *)inode), description);
		return;
	}
	description->number = peek_number(inode->i_ino);
	describe_super_block(sb, description);
	if (!dentry || magic == PIPEFS_MAGIC || magic == SOCKFS_MAGIC)
		return;
	describe_path(dentry, description);
	/* A dentry that is in no directory is freed without a grace period, so check afterwards. */
	smp_rmb();
	if (first_alias(inode) != dentry || peek_pointer(dentry->d_inode) != inode)
		memset(description->path, 0, sizeof(description->path));
}

static void describe_endpoints(const struct sock *sk, struct lockctl_socket *socket)
{
	peek_bytes(&socket->local_port, &((const struct inet_sock *)sk)->inet_sport, sizeof(__be16));
	peek_bytes(&socket->remote_port, &sk->sk_dport, sizeof(__be16));
	if (socket->family == AF_INET) {
		peek_bytes(socket->local, &sk->sk_rcv_saddr, sizeof(__be32));
		peek_bytes(socket->remote, &sk->sk_daddr, sizeof(__be32));
		return;
	}
#if IS_ENABLED(CONFIG_IPV6)
	peek_bytes(socket->local, &sk->sk_v6_rcv_saddr, sizeof(socket->local));
	peek_bytes(socket->remote, &sk->sk_v6_daddr, sizeof(socket->remote));
#endif
}

/* The address is set once, and freed with the socket. */
static void describe_unix_address(const struct unix_sock *sk, struct lockctl_socket *socket)
{
	const struct unix_address *address = peek_pointer(sk->addr);
	size_t length = peek_number(address->len) - offsetof(struct sockaddr_un, sun_path), i;

	if (length >= sizeof(socket->path) || !peek_bytes(socket->path, address->name->sun_path, length))
		return;
	if (socket->path[0])
		return;
	for (i = 0; i < length; i++)
		socket->path[i] = socket->path[i] ?: '@';
}

static void describe_sock(const struct sock *sk, struct lockctl_object *description)
{
	const struct socket_alloc *owner = peek_pointer(sk->sk_socket);
	struct lockctl_socket *socket = &description->socket;
	u64 number = peek_number(owner->vfs_inode.i_ino);

	description->number = peek_pointer(sk->sk_socket) == owner ? number : 0;
	socket->family = peek_number(sk->sk_family);
	socket->type = peek_number(sk->sk_type);
	socket->protocol = peek_number(sk->sk_protocol);
	if (socket->family == AF_INET || socket->family == AF_INET6)
		describe_endpoints(sk, socket);
	else if (socket->family == AF_UNIX)
		describe_unix_address((const struct unix_sock *)sk, socket);
}

static void describe_task(const struct task_struct *task, struct pid_namespace *pid_ns,
			  struct lockctl_object *description)
{
	description->number = tid_in(pid_ns, (struct task_struct *)task);
	memcpy(description->name, task->comm, LOCKCTL_COMM_LEN - 1);
}

/* Once a thread has been released, its leader may be gone. */
static void describe_process(const struct task_struct *task, struct pid_namespace *pid_ns,
			     struct lockctl_object *description)
{
	describe_task(pid_alive(task) ? READ_ONCE(task->group_leader) : task, pid_ns, description);
	if (pid_ns == &init_pid_ns)
		description->number = task->tgid;
}

void lc_object_describe(const struct object *object, struct pid_namespace *pid_ns,
			struct lockctl_object *description)
{
	lockdep_assert_preemption_disabled();

	switch (object->type) {
	case OBJECT_INODE:
	case OBJECT_PIPE:
		description->kind = LOCKCTL_OBJECT_INODE;
		describe_inode(object->subject, description);
		break;
	case OBJECT_DENTRY:
	case OBJECT_FILE:
		description->kind = object->type == OBJECT_FILE ? LOCKCTL_OBJECT_FILE : LOCKCTL_OBJECT_DENTRY;
		describe_dentry(object->subject, description);
		break;
	case OBJECT_SOCK:
	case OBJECT_TCP_SOCK:
		description->kind = LOCKCTL_OBJECT_SOCKET;
		describe_sock(object->subject, description);
		break;
	case OBJECT_TASK:
		description->kind = LOCKCTL_OBJECT_TASK;
		describe_task(object->subject, pid_ns, description);
		break;
	case OBJECT_SUPER_BLOCK:
		description->kind = LOCKCTL_OBJECT_SUPER_BLOCK;
		describe_super_block(object->subject, description);
		break;
	case OBJECT_QUEUE:
	case OBJECT_DISK:
		describe_block_device(object->subject, description);
		break;
	default:
		description->kind = LOCKCTL_OBJECT_PROCESS;
		describe_process(object->subject, pid_ns, description);
	}
}
