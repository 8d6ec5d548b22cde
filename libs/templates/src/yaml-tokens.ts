import { CST, Lexer, type LineCounter, Parser } from 'yaml';

export interface YamlLimits {
  nesting: number;
  /** Of scalars, aliases and collections, keys included. */
  tokens: number;
  exceeded(limit: 'nesting' | 'tokens', line: number): Error;
}

/** Feeds the parser token by token, to stop at a limit before the rest of the text has cost anything. */
export function* boundedTokens(text: string, lines: LineCounter, limits: YamlLimits): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let tokens = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (/scalar$|alias|start$|seq-item/.test(CST.tokenType(lexeme) ?? '')) tokens++;
    // Beside the collections, the stack holds the document and one scalar.
    if (parser.stack.length > limits.nesting + 2) throw limits.exceeded('nesting', lines.lineStarts.length);
    if (tokens > limits.tokens) throw limits.exceeded('tokens', lines.lineStarts.length);
  }
  yield* parser.end();
}
