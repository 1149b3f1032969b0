package progress

import (
	"github.com/triptych/triptych/provider/local"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A Download shows a local model's start: as a bar on a terminal, and elsewhere as a line for each tenth.
type Download struct {
	Bar     Bar
	Say     func(line string)
	Loading func() // called on a terminal, once the file is there

	nextTenth int64
}

// Update takes the model's latest report.
func (d *Download) Update(p local.Progress) {
	total := max(p.Total, 1)
	figures := look.Bytes(int(p.Done)) + " of " + look.Bytes(int(p.Total))
	switch {
	case p.Stage != local.Downloading:
		if d.Bar.Keep(); p.Stage == local.Loading && Visible() {
			d.Loading()
		}
	case Visible():
		d.Bar.Show(float64(p.Done)/float64(total), figures)
	case p.Done*10/total >= d.nextTenth:
		d.nextTenth = p.Done*10/total + 1
		d.Say("downloaded " + figures)
	}
}
