//! A site on loopback whose replies a test writes, and which may never end.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use super::MIB;

pub(super) enum Page {
    Text(String),
    /// Only a head, which declares so many bytes.
    Declared(u64),
    Endless,
}

/// Gives its URL. `page` gets the path of each request.
pub(super) fn serve(page: impl Fn(&str) -> Page + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(answer(&stream, &page)));
    });
    url
}

/// The lines of an HTTP head, in lower case.
pub(super) fn head_of(reader: impl BufRead) -> Vec<String> {
    let lines = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    lines.map(|line| line.to_lowercase()).collect()
}

fn answer(mut stream: &TcpStream, page: impl Fn(&str) -> Page) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = head_of(&mut reader);
    let length = head.iter().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
    io::copy(&mut reader.take(length.unwrap_or(0)), &mut io::sink())?;
    stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n")?;
    match page(head.first().and_then(|it| it.split(' ').nth(1)).unwrap_or_default()) {
        Page::Text(text) => write!(stream, "content-length: {}\r\n\r\n{text}", text.len()),
        Page::Declared(length) => write!(stream, "content-length: {length}\r\n\r\n"),
        Page::Endless => {
            let blanks = vec![b' '; MIB];
            stream.write_all(b"\r\n")?;
            loop {
                stream.write_all(&blanks)?;
            }
        }
    }
}
