// PORT: a web server. /sleep takes 20 ms, and /PORT asks the server on that port.
package main

import (
	"io"
	"net/http"
	"os"
	"time"
)

func handle(answer http.ResponseWriter, request *http.Request) {
	if request.URL.Path == "/sleep" {
		time.Sleep(20 * time.Millisecond)
	} else if request.URL.Path != "/" {
		upstream, err := http.Get("http://127.0.0.1:" + request.URL.Path[1:] + "/")
		if err != nil {
			panic(err)
		}
		io.Copy(io.Discard, upstream.Body)
		upstream.Body.Close()
	}
	io.WriteString(answer, "ok")
}

func main() {
	panic(http.ListenAndServe("127.0.0.1:"+os.Args[1], http.HandlerFunc(handle)))
}
