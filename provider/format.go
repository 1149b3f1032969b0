package provider

// A format is one wire format's way to ask, and to read the answer.
type format struct {
	route   string
	encode  func(*plan, Request) ([]byte, error)
	decoder func(*assembly) decoder
}

// A decoder feeds the events of one response to an assembly.
type decoder interface {
	// event reports whether the response is over.
	event(name, data string) (done bool, err error)
	// replay returns what the endpoint needs back with this reply, or nil.
	replay() []byte
}

func formatOf(api API) format {
	switch api {
	case APIResponses:
		return format{"responses", encodeResponses, newResponsesDecoder}
	case APIMessages:
		return format{"messages", encodeMessages, newMessagesDecoder}
	default:
		return format{"chat/completions", encodeChat, newChatDecoder}
	}
}
