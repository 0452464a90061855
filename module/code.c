// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kallsyms.h>
#include <linux/security.h>
#include <linux/uaccess.h>

#include "attrs.h"
#include "code.h"

const struct nla_policy code_policy[LOCKCTL_CODE_SIZE + 1] = {
	[LOCKCTL_CODE_ADDRESS] = { .type = NLA_U64 },
	[LOCKCTL_CODE_SIZE] = NLA_POLICY_RANGE(NLA_U32, 1, LOCKCTL_MAX_CODE),
};

/* An address without a symbol is printed as a number. */
static bool has_symbol(unsigned long address)
{
	char name[KSYM_SYMBOL_LEN];

	return sprint_symbol_no_offset(name, address) && !str_has_prefix(name, "0x");
}

/* A wild address could be that of a device, which a mere read may upset. */
static bool is_known_memory(unsigned long address, size_t size)
{
	unsigned long last = address + size - 1;

	if (last < address)
		return false;
	for (; address && address <= last; address = (address & PAGE_MASK) + PAGE_SIZE)
		if (!has_symbol(address))
			return false;
	return true;
}

int code_put(struct sk_buff *skb, const struct genl_info *request)
{
	const struct nlattr *address = request->attrs[LOCKCTL_CODE_ADDRESS];
	const struct nlattr *size = request->attrs[LOCKCTL_CODE_SIZE];
	struct nlattr *bytes;

	if (!address || !size)
		return refuse(request->extack, NULL, -EINVAL, "code needs an address and a size");
	if (security_locked_down(LOCKDOWN_KCORE))
		return refuse(request->extack, NULL, -EPERM, "kernel lockdown forbids reading code");
	bytes = nla_reserve(skb, LOCKCTL_CODE_BYTES, nla_get_u32(size));
	if (!bytes)
		return -EMSGSIZE;
	if (!is_known_memory(nla_get_u64(address), nla_len(bytes)) ||
	    copy_from_kernel_nofault(nla_data(bytes), (void *)nla_get_u64(address), nla_len(bytes)))
		return refuse(request->extack, address, -EFAULT, "there is no code at this address");
	return 0;
}
