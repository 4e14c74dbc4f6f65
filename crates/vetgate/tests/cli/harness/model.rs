//! A stand-in for a model's endpoint.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use serde_json::{Value, json};

/// Answers one request with `opinion`. Gives the flags that name it, and that request's body.
pub(crate) fn model_endpoint(opinion: Value) -> (String, JoinHandle<String>) {
    let (listener, flags) = listen();
    (flags, std::thread::spawn(move || answer(&listener, &opinion)))
}

/// Answers every request with `opinion`. Gives the flags that name it.
pub(crate) fn lasting_model_endpoint(opinion: Value) -> String {
    let (listener, flags) = listen();
    std::thread::spawn(move || {
        loop {
            answer(&listener, &opinion);
        }
    });
    flags
}

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let flags = format!("--model small --model-url http://{}/v1", listener.local_addr().unwrap());
    (listener, flags)
}

fn answer(listener: &TcpListener, opinion: &Value) -> String {
    let mut stream = BufReader::new(listener.accept().unwrap().0);
    let head: Vec<_> =
        (&mut stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
    let length =
        head.iter().find_map(|it| it.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap()];
    stream.read_exact(&mut body).unwrap();
    let choice = json!({ "finish_reason": "stop", "message": { "content": opinion.to_string() } });
    let reply = json!({ "choices": [choice] }).to_string();
    write!(stream.get_mut(), "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{reply}", reply.len())
        .unwrap();
    String::from_utf8(body).unwrap()
}
