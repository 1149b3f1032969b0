package dotenv

import (
	"maps"
	"strings"
	"testing"
)

func TestEnvFilesAsPeopleWriteThem(t *testing.T) {
	want := map[string]string{"KEY": "sk-1", "URL": ""}
	for _, text := range []string{
		"KEY=sk-1\nURL=",
		"# keys\rKEY=sk-1\rURL=\r",
		"export KEY='sk-1'\r\nURL=\"\"\r\n",
		"KEY = sk-1 # mine # old\nURL= # optional",
		"set KEY=sk-1\nSET URL=",
		"$env:KEY=\"sk-1\"\n$Env:URL = ''",
	} {
		if got, err := Parse(".env", text); !maps.Equal(got, want) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	want = map[string]string{"my-app": "a-b", "COLOR": "#fff", "TEXT": "a # b", "PEM": "x\nline-two=\ny"}
	if got, err := Parse(".env", "my-app=a-b\nCOLOR=#fff\nTEXT='a # b'\nPEM=\"x\nline-two=\ny\""); !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAQuotedValueIsKeptWhole(t *testing.T) {
	for _, value := range []string{"first\nset limit=5 # max\na.hyphen.b", "x\nmy-name=1\n$env:a=2\nexport b= # c\n", " # a", ""} {
		for _, quote := range []string{`"`, "'"} {
			text := "A=it's # one\nset NOTE = " + quote + value + quote + " # two\nB= # three\n"
			if got, err := Parse(".env", text); !maps.Equal(got, map[string]string{"A": "it's", "NOTE": value, "B": ""}) {
				t.Errorf("%q: got %q, %v", text, got, err)
			}
		}
	}
}

func TestABrokenEnvFileNamesItsLineAndNoKey(t *testing.T) {
	for _, text := range []string{"A=\"two\nlines\"\nwhat is this?\nKEY=sk-secret\n", "A=1\n\nsecret", "A=1\nB=2\nKEY=\"secret\n"} {
		if _, err := Parse(".env", text); err == nil || !strings.HasPrefix(err.Error(), ".env:3:") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("set A=1 # a\nb-c='x'\r$env:D=\"${A}\"")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(".env", text); err != nil && !strings.HasPrefix(err.Error(), ".env:") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
