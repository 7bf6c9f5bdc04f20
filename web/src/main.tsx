import { render } from 'preact';
import { App } from './app';
import './styles/base.css';
import './styles/frame.css';
import './styles/capture.css';
import './styles/views.css';

render(<App />, document.body);
