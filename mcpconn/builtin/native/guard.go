package native

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

// A guard decides which addresses webfetch may reach.
type guard struct{ allowPrivate bool }

// refusal is a guard's no. It is told to the model without the dialler's words around it.
type refusal struct{ host, why string }

func (r *refusal) Error() string { return fmt.Sprintf("%s is %s", r.host, r.why) }

const (
	neverFetched = "a link-local, metadata or multicast address, which is never fetched"
	needsFlag    = "a loopback or private address; start triptych with --webfetch-private to allow those"
)

func (g guard) check(address netip.Addr) error {
	ip := carried(address.WithZone("").Unmap())
	switch {
	case ip.IsLinkLocalUnicast(), ip.IsMulticast(),
		// Clouds that serve their credentials from outside the link-local range.
		within(ip, "fd00:ec2::254/128", "fd20:ce::254/128", "100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32"):
		return &refusal{address.String(), neverFetched}
	case g.allowPrivate:
		return nil
	case !ip.IsGlobalUnicast(), ip.IsPrivate(),
		within(ip, "0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "fec0::/10", "64:ff9b:1::/48", "2001::/32"):
		return &refusal{address.String(), needsFlag}
	}
	return nil
}

// carried returns the IPv4 address inside a NAT64, IPv4-compatible or 6to4 one.
func carried(ip netip.Addr) netip.Addr {
	b := ip.As16()
	switch {
	case within(ip, "64:ff9b::/96", "::/96") && !ip.IsLoopback():
		return netip.AddrFrom4([4]byte(b[12:]))
	case within(ip, "2002::/16"):
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return ip
}

func within(ip netip.Addr, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return netip.MustParsePrefix(p).Contains(ip) })
}

// control runs just before each connection, on the address that will really be
// dialled, so neither a redirect nor a name that changes its answer gets past it.
func (g guard) control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return g.check(target.Addr())
}

// checkName is the nearest thing to control when a proxy does the dialling.
func (g guard) checkName(ctx context.Context, host string) error {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return g.checkUnresolved(host)
	}
	for _, address := range addresses {
		if err := g.check(address); err != nil {
			return err
		}
	}
	return nil
}

// checkUnresolved judges a name that only the proxy can look up.
func (g guard) checkUnresolved(host string) error {
	labels := strings.Split(strings.ToLower(strings.TrimSuffix(host, ".")), ".")
	last := labels[len(labels)-1]
	switch {
	case last == "" || last[0] <= '9':
		return &refusal{host, "neither a name nor an IP address in its usual form"}
	case labels[0] == "metadata":
		return &refusal{host, neverFetched}
	case !g.allowPrivate && (len(labels) == 1 || slices.Contains([]string{"localhost", "local", "internal", "lan", "arpa"}, last)):
		return &refusal{host, needsFlag}
	}
	return nil
}
