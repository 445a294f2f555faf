"""Which addresses may be reached. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network
from typing import Self

type Address = IPv4Address | IPv6Address

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_OWN_NETWORKS = [
    ip_network(each)
    for each in ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "::1", "fc00::/7")
]
# Clouds hand out credentials at these, which lie in ranges that are otherwise public or private.
_CLOUD_SERVICES = [ip_network(each) for each in ("168.63.129.16", "100.100.100.200", "192.0.0.0/24", "fd00:ec2::/64")]


@dataclass(frozen=True, slots=True)
class Policy:
    """Public addresses, and those that the operator allows."""

    networks: Sequence[IPv4Network | IPv6Network] = ()
    hosts: frozenset[str] = frozenset()
    own_network: bool = False
    """This machine and its private network too."""

    @classmethod
    def allowing(cls, entries: Sequence[str], *, own_network: bool) -> Self:
        networks, hosts = [], set()
        for entry in entries:
            try:
                networks.append(ip_network(entry, strict=False))
            except ValueError:
                hosts.add(entry.lower())
        return cls(networks, frozenset(hosts), own_network)

    def allows(self, host: str, address: Address) -> bool:
        address = _unwrapped(address)
        if host.lower() in self.hosts or _within(address, self.networks):
            return True
        if _within(address, _CLOUD_SERVICES):
            return False
        return _is_public(address) or (self.own_network and _within(address, _OWN_NETWORKS))


def _unwrapped(address: Address) -> Address:
    """Several kinds of IPv6 address only carry an IPv4 one."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    return address.is_global and not address.is_multicast and (address.version == 4 or address in _GLOBAL_UNICAST)


def _within(address: Address, networks: Sequence[IPv4Network | IPv6Network]) -> bool:
    return any(address in network for network in networks)
