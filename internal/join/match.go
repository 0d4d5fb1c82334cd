package join

import "lull/recording"

// An end is what one machine saw of a connection.
type end struct {
	*machine
	// server is the address that a client called, or the socket at which a server listens.
	server recording.ObjectID
	// turns are its requests or calls, and resent its waits for lost packets.
	turns, resent []*request
}

type connection struct{ client, server *end }

// A caller is a program and an address that it calls. The network's part is measured for each, so that one's noise does not drown another's calls.
type caller struct {
	program string
	server  recording.ObjectID
}

// A link is the connections from one machine to another.
type link struct {
	client, server *machine
	connections    map[caller][]connection
}

const (
	// connectionNumbers is how many there are, so some of two machines' are equal by chance.
	connectionNumbers = 1 << 31
	// An address leads to a listener if they share so many times more connections than chance would give them.
	beyondChance = 100
)

// ends returns the machine's ends of TCP connections in one role.
func (m *machine) ends(role recording.RequestFlags) map[uint32]*end {
	ends := map[uint32]*end{}
	for i := range m.requests {
		r := &m.requests[i]
		if m.Problem != nil || r.Flags&recording.RequestClient != role || r.Has(recording.RequestConnecting) || !m.overTCP(r) {
			continue
		}
		e := ends[r.Connection]
		if e == nil {
			e = &end{machine: m, server: r.Server}
			ends[r.Connection] = e
		}
		if r.Has(recording.RequestResent) {
			e.resent = append(e.resent, r)
		} else {
			e.turns = append(e.turns, r)
		}
	}
	return ends
}

// match finds the links, by client and server.
func match(machines []*machine) map[[2]*machine]*link {
	type address struct {
		*machine
		server recording.ObjectID
	}
	served, own, sizes := map[uint32][]*end{}, map[*machine]map[uint32]*end{}, map[address]float64{}
	for _, m := range machines {
		own[m] = m.ends(0)
		for number, e := range own[m] {
			// Only a workload is watched for the whole run. What another server seems not to explain would go to the network.
			if sizes[address{m, e.server}]++; len(e.turns) > 0 && !m.Threads[e.turns[0].Thread].Outside {
				served[number] = append(served[number], e)
			}
		}
	}
	routes := map[[2]address][]connection{}
	for _, m := range machines {
		for number, e := range m.ends(recording.RequestClient) {
			if sizes[address{m, e.server}]++; own[m][number] == nil && len(e.turns) > 0 && served[number] != nil {
				server := served[number][0]
				route := [2]address{{m, e.server}, {server.machine, server.server}}
				routes[route] = append(routes[route], connection{e, server})
			}
		}
	}
	links := map[[2]*machine]*link{}
	for route, connections := range routes {
		if float64(len(connections)) < beyondChance*sizes[route[0]]*sizes[route[1]]/connectionNumbers {
			continue
		}
		ends := [2]*machine{route[0].machine, route[1].machine}
		if links[ends] == nil {
			links[ends] = &link{ends[0], ends[1], map[caller][]connection{}}
		}
		for _, c := range connections {
			by := caller{c.client.Threads[c.client.turns[0].Thread].Process, c.client.server}
			links[ends].connections[by] = append(links[ends].connections[by], c)
		}
	}
	return links
}
