package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
)

// The station has two pumps that fill one tank. The valve before pump 2 was
// left nearly shut three hours ago, so that pump starves and runs hot.
const (
	valveShutHoursAgo = 3
	fullFlow          = 120 // m³/h, of one pump at full speed
	lowFlow           = 40  // m³/h
	highTemperature   = 70  // °C
)

// controls are the values that an operator sets, by point.
type controls map[string]float64

// point is one value of the control system.
type point struct {
	Name        string  `json:"point"`
	Description string  `json:"description"`
	Value       float64 `json:"value"`
	Unit        string  `json:"unit"`
	Writable    bool    `json:"writable"`
}

type alarm struct {
	Point    string `json:"point"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// plant is safe for concurrent use.
type plant struct {
	mu       sync.Mutex
	controls controls
}

func newPlant() *plant { return &plant{controls: controlsAt(0)} }

// controlsAt returns the settings as they were some hours before the server started.
func controlsAt(hoursAgo int) controls {
	c := controls{"P1.SPEED": 80, "P1.VALVE": 100, "P2.SPEED": 80, "P2.VALVE": 100}
	if hoursAgo < valveShutHoursAgo {
		c["P2.VALVE"] = 15
	}
	return c
}

// points works out every reading from the settings.
func (c controls) points() []point {
	var points []point
	var inflow float64
	for _, n := range []string{"1", "2"} {
		pump := "P" + n
		speed, valve := c[pump+".SPEED"]/100, c[pump+".VALVE"]/100
		flow := fullFlow * speed * valve
		inflow += flow
		points = append(points,
			point{pump + ".SPEED", "Speed of pump " + n, c[pump+".SPEED"], "%", true},
			point{pump + ".VALVE", "Opening of the inlet valve of pump " + n, c[pump+".VALVE"], "%", true},
			point{pump + ".FLOW", "Flow through pump " + n, round(flow), "m3/h", false},
			point{pump + ".TEMP", "Bearing temperature of pump " + n, round(20 + 35*speed + 50*speed*(1-valve)), "degC", false},
		)
	}
	return append(points, point{"T1.LEVEL", "Level of the tank that both pumps fill", round(100 * inflow / (2 * fullFlow)), "%", false})
}

func (c controls) point(name string) (point, error) {
	points := c.points()
	if i := slices.IndexFunc(points, func(p point) bool { return strings.EqualFold(p.Name, name) }); i >= 0 {
		return points[i], nil
	}
	return point{}, fmt.Errorf("there is no point %q; the points are %s", name, strings.Join(pointNames(), ", "))
}

func pointNames() []string {
	var names []string
	for _, p := range (controls{}).points() {
		names = append(names, p.Name)
	}
	return names
}

func round(value float64) float64 { return math.Round(value*10) / 10 }

func (p *plant) list() []point {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.controls.points()
}

func (p *plant) get(name string) (point, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.controls.point(name)
}

// set changes a control and returns it as it was before.
func (p *plant) set(name string, value float64) (point, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, err := p.controls.point(name)
	switch {
	case err != nil:
		return point{}, err
	case !before.Writable:
		return point{}, fmt.Errorf("%s is a measurement; only a pump's SPEED and VALVE can be set", before.Name)
	case value < 0 || value > 100:
		return point{}, fmt.Errorf("%s takes 0 to 100, not %g", before.Name, value)
	}
	p.controls[before.Name] = value
	return before, nil
}

func (p *plant) alarms() []alarm {
	alarms := []alarm{}
	running := false // whether the pump whose points are passing by is turning
	for _, pt := range p.list() {
		switch _, kind, _ := strings.Cut(pt.Name, "."); {
		case kind == "SPEED":
			running = pt.Value > 0
		case kind == "FLOW" && running && pt.Value < lowFlow:
			alarms = append(alarms, alarm{pt.Name, "high", fmt.Sprintf("Flow is %g %s, below %d", pt.Value, pt.Unit, lowFlow)})
		case kind == "TEMP" && pt.Value > highTemperature:
			alarms = append(alarms, alarm{pt.Name, "medium", fmt.Sprintf("Bearing is at %g %s, above %d", pt.Value, pt.Unit, highTemperature)})
		}
	}
	return alarms
}
